// The search box: a combobox over names and ids.

const MOST_MATCHES = 10;

/** Ignores case and accents. */
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

let searchKeys;

/** The nodes that match: exactly, then at the start, then anywhere; short names first. */
function findNodes(text) {
  searchKeys ??= data.ids.map((id, node) => [fold(nameOf(node)), fold(id)]);
  const query = fold(text);
  const found = [];
  searchKeys.forEach(([name, id], node) => {
    if (!name.includes(query) && !id.includes(query)) return;
    const grade = name === query || id === query ? 0 : name.startsWith(query) ? 1 : 2;
    found.push({ node, grade, length: name.length });
  });
  return found.sort((a, b) => a.grade - b.grade || a.length - b.length).map(({ node }) => node);
}

function setUpSearch(onPick) {
  const [input, popup, list] = ["search", "popup", "matches"].map(byId);
  let matches = [];
  let active = 0;

  function setOpen(isOpen) {
    popup.hidden = !isOpen;
    input.ariaExpanded = isOpen;
  }

  function activate(at) {
    active = at;
    [...list.children].forEach((option, index) => (option.ariaSelected = index === at));
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
  }

  function pick(node) {
    setOpen(false);
    onPick(node);
  }

  function option(node, at) {
    return element(
      "li",
      { id: `match-${at}`, className: "row", role: "option", onclick: () => pick(node) },
      element("span", { className: "name" }, dot(typeColour(typeOf(node))), nameOf(node)),
      element("span", { className: "value" }, `${typeOf(node)} · ${data.ids[node]}`),
    );
  }

  function update() {
    const found = input.value.trim() ? findNodes(input.value) : [];
    matches = found.slice(0, MOST_MATCHES);
    list.replaceChildren(...matches.map(option));
    const none = isSample ? "No match in this page's sample. hine report --include adds a node." : "No match.";
    const more = found.length - matches.length;
    byId("match-note").textContent = !found.length ? none : more ? `${whole(more)} more` : "";
    activate(0);
    setOpen(input.value.trim() !== "");
  }

  input.oninput = update;
  input.onfocus = update;
  input.onblur = () => setOpen(false);
  popup.onmousedown = (event) => event.preventDefault(); // Keeps the focus in the box.
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
    if (event.key === "Escape") setOpen(false);
    else if (event.key === "Enter" && matches.length && !event.isComposing) pick(matches[active]);
    else if (step !== undefined && matches.length) activate((active + step) % matches.length);
    else return;
    event.preventDefault();
  };
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.tagName === "INPUT") return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}
