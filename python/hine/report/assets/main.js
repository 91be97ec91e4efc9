// Wires the page together. The address names the view, so Back and bookmarks work.

const map = new NodeMap(byId("map"), byId("tooltip"), go);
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
  const tabs = data.themes.length ? [tab("Themes", "dimensions")] : [];
  if (lastNode !== null) tabs.push(tab("Node", "node", lastNode));
  byId("tabs").replaceChildren(...tabs, tab("Details", "overview"));
}

/** Points the map at what the address names, and returns the tab and the panel for it. */
function route() {
  const [view, place] = location.hash.slice(1).split("/");
  const index = Number.parseInt(place, 10);
  Object.assign(map, { selected: null, linked: [], stressed: null, theme: null }).redraw();
  if (view === "node" && index >= 0 && index < count) {
    map.selected = lastNode = index;
    map.linked = data.similar[index].map(([entry]) => entry).filter(isHere);
    map.reveal(index);
    return ["Node", nodePanel(index)];
  }
  if (view === "dimension" && themeAt.has(index)) {
    const members = data.shares.map(([main]) => main === index);
    Object.assign(map, { theme: themeAt.get(index), stressed: (node) => members[node] });
    return ["Themes", themePanel(map.theme)];
  }
  return view === "overview" || !data.themes.length ? ["Details", detailsPanel()] : ["Themes", themeListPanel()];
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

const facts = data.themes.length
  ? [`${whole(themed)} ${plural(data.mainType)} in ${whole(data.themes.length)} themes`, `${whole(data.total)} nodes in all`]
  : [data.method, `${whole(data.total)} nodes`, `${whole(data.dim)} dimensions`];
byId("summary").textContent = facts.filter(Boolean).join(" · ");
byId("sampling").textContent = [
  isSample &&
    (data.colourings[0].count >= themed
      ? `This page holds all ${whole(themed)} ${plural(data.mainType)}, and a sample of the other nodes.`
      : `This page holds a sample of ${whole(count)} of the ${whole(data.total)} nodes, for its map and its search.`),
  data.untrained && `${whole(data.untrained)} nodes had no edges to learn from, so have no place on the map.`,
].filter(Boolean).join(" ");

const names = data.colourings.map(({ name }) => [name]);
toggles(byId("colourings"), names, colourBy(data.themes.length ? 0 : names.length - 1), colourBy);
byId("colourings").hidden = names.length < 2;
byId("zoom-in").onclick = () => map.zoom(1.5);
byId("zoom-out").onclick = () => map.zoom(1 / 1.5);
byId("zoom-reset").onclick = () => map.reset();
setUpSearch((node) => {
  go("node", node);
  byId("panel").focus();
});
addEventListener("hashchange", show);
