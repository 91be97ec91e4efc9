// Wires the page together. The address names the view, so Back and bookmarks work.

const map = new NodeMap(byId("map"), byId("tooltip"), (node) => go("node", node));
let lastNode = null;

/** Fills a container with toggle buttons, of which `onChange` says which is now pressed. */
function toggles(container, contents, pressed, onChange) {
  const buttons = contents.map((content, at) =>
    element("button", { onclick: () => press(onChange(at)) }, ...content),
  );
  const press = (which) => buttons.forEach((button, at) => (button.ariaPressed = at === which));
  press(pressed);
  container.replaceChildren(...buttons);
}

function colourBy(which) {
  const colouring = data.colourings[which];
  Object.assign(map, { colouring, group: null }).redraw();
  const entries = colouring.names.map((name, at) => [dot(colouring.colours[at]), name]);
  toggles(byId("legend"), entries, null, (at) => {
    map.group = map.group === at ? null : at;
    map.redraw();
    return map.group;
  });
  show();
  return which;
}

function showTabs(current) {
  const tab = (name, ...address) =>
    element("button", { ariaCurrent: name === current, onclick: () => go(...address) }, name);
  const tabs = [tab("Overview", "overview")];
  if (data.dimensions.length) tabs.push(tab("Dimensions", "dimensions"));
  if (lastNode !== null) tabs.push(tab("Node", "node", lastNode));
  byId("tabs").replaceChildren(...tabs);
}

/** Points the map at what the address names, and returns the tab and the panel for it. */
function route() {
  const [view, place] = location.hash.slice(1).split("/");
  const index = Number.parseInt(place, 10);
  Object.assign(map, { selected: null, linked: [], stressed: null }).redraw();
  if (view === "node" && index >= 0 && index < count) {
    map.selected = lastNode = index;
    map.linked = neighboursOf(index).flatMap(({ near }) => near.map(([other]) => other));
    map.reveal(index);
    return ["Node", nodePanel(index)];
  }
  if (view === "dimension" && dimensionAt.has(index)) {
    const isMember = ([other, share]) => other === index && share >= LIT_SHARE;
    const members = data.ids.map((_, node) => sharesOf(node).some(isMember));
    map.stressed = (node) => members[node];
    return ["Dimensions", dimensionPanel(dimensionAt.get(index))];
  }
  if (view === "dimensions" && data.dimensions.length) return ["Dimensions", dimensionListPanel()];
  return ["Overview", overviewPanel()];
}

function show() {
  const panel = byId("panel");
  const hadFocus = panel.parentElement.contains(document.activeElement);
  const [tab, content] = route();
  showTabs(tab);
  panel.replaceChildren(...content.filter(Boolean));
  panel.scrollTop = 0;
  if (hadFocus) panel.focus({ preventScroll: true });
}

const facts = [data.method, `${whole(data.total)} nodes`, `${whole(data.dim)} dimensions`];
byId("summary").textContent = facts.filter(Boolean).join(" · ");
byId("sampling").textContent = [
  isSample &&
    `This page holds a sample of ${whole(count)} of the ${whole(data.total)} nodes, with rare types favoured. ` +
      "The map, the search and the neighbours cover the sample only.",
  data.untrained && `${whole(data.untrained)} nodes had no edges to learn from, so have no place on the map.`,
].filter(Boolean).join(" ");

const names = data.colourings.map(({ name }) => [name]);
toggles(byId("colourings"), names, colourBy(names.length - 1), colourBy);
byId("colourings").hidden = names.length < 2;
byId("zoom-in").onclick = () => map.zoom(1.5);
byId("zoom-out").onclick = () => map.zoom(1 / 1.5);
byId("zoom-reset").onclick = () => map.reset();
setUpSearch((node) => {
  go("node", node);
  byId("panel").focus();
});
addEventListener("hashchange", show);
