// The side panel's views. Each returns its elements, and moves on by setting the address.

const HISTORY_NAMES = { log_likelihood: "Log-likelihood", moved: "Share of tokens that moved" };
const LIT_SHARE = 0.2;
const MOST_LISTED = 300;
const dimensionAt = new Map(data.dimensions.map((dimension) => [dimension.index, dimension]));

const go = (view, index) => (location.hash = index === undefined ? view : `${view}/${index}`);
const muted = (...text) => element("p", { className: "muted" }, ...text);
const typeHeading = (type) => element("h4", {}, dot(typeColour(type)), type);
const sharesOf = (node) => pairs(data.shares[node]).map(([index, share]) => [index, share / 1000]);

function dimensionRow(dimension, share, largest) {
  const name = `#${dimension.index} ${dimension.name}`;
  const action = () => go("dimension", dimension.index);
  return barRow({ name, length: share / largest, value: percent(share), action });
}

function overviewPanel() {
  const types = data.typeNames.map((type, code) => [type, data.typeCounts[code]]).sort((a, b) => b[1] - a[1]);
  const typeRow = ([name, size]) =>
    barRow({ name, length: size / types[0][1], value: whole(size), colour: typeColour(name) });
  const history = Object.entries(data.history)
    .map(([key, values]) => [key, values.filter((value) => value !== null)])
    .filter(([, values]) => values.length > 1);
  const trend = ([key, values]) => [
    element(
      "div",
      { className: "row" },
      element("span", { className: "name" }, HISTORY_NAMES[key] ?? key[0].toUpperCase() + key.slice(1).replaceAll("_", " ")),
      element("span", { className: "value" }, [values[0], values.at(-1)].map((value) => +value.toPrecision(3)).map(whole).join(" → ")),
    ),
    sparkline(values),
  ];
  const largest = data.dimensions.slice(0, 5);
  return [
    element("h2", {}, "Overview"),
    muted("Similar nodes lie together on the map. Click one or search for it; drag to move, and scroll to zoom."),
    element("h3", {}, "Nodes"),
    ...types.slice(0, 20).map(typeRow),
    types.length > 20 && muted(`and ${whole(types.length - 20)} more types`),
    largest.length && element("h3", {}, "Largest dimensions"),
    ...largest.map((dimension) => dimensionRow(dimension, dimension.share, largest[0].share)),
    history.length && element("h3", {}, "Convergence"),
    ...history.flatMap(trend),
  ];
}

function nodePanel(node) {
  const shares = data.shares ? sharesOf(node).filter(([index, share]) => share && dimensionAt.has(index)) : [];
  const neighbours = neighboursOf(node);
  const neighbourRow = ([other, cosine]) =>
    barRow({
      name: nameOf(other),
      length: cosine,
      value: cosine.toFixed(3),
      colour: typeColour(typeOf(other)),
      action: () => go("node", other),
    });
  return [
    element("h2", {}, nameOf(node)),
    muted(dot(typeColour(typeOf(node))), [typeOf(node), data.ids[node], ...(data.labels?.[node] ?? [])].join(" · ")),
    shares.length && element("h3", {}, "Its dimensions"),
    ...shares.map(([index, share]) => dimensionRow(dimensionAt.get(index), share, 1)),
    element("h3", {}, isSample ? "Most similar in the sample, by cosine" : "Most similar, by cosine"),
    !neighbours.length && muted("No node is like it."),
    ...neighbours.flatMap(({ type, near }) => [data.neighbours.length > 1 && typeHeading(type), ...near.map(neighbourRow)]),
  ];
}

function dimensionPanel({ index, name, share, coherence, top }) {
  const largest = Math.max(...top.flatMap(([, entries]) => entries.map(([, , chance]) => chance)));
  const rows = ([type, entries]) => [
    typeHeading(type),
    ...entries.map(([node, name, chance]) =>
      barRow({
        name,
        length: chance / largest,
        value: percent(chance),
        colour: typeColour(type),
        action: node < 0 ? null : () => go("node", node),
      }),
    ),
  ];
  const facts = [`Dimension ${index}`, `${percent(share)} of the graph`];
  if (coherence !== null) facts.push(`coherence ${coherence.toFixed(2)}`);
  return [
    element("h2", {}, name),
    muted(facts.join(" · ")),
    muted(`Lit on the map: nodes with ${100 * LIT_SHARE}% or more in it.`),
    element("h3", {}, "Top nodes, with their probabilities"),
    ...top.flatMap(rows),
  ];
}

let dimensionFilter = "";

function dimensionListPanel() {
  const list = element("div", { id: "dimension-list" });
  const words = data.dimensions.map(({ index, name, top }) =>
    fold([`#${index}`, name, ...top.flatMap(([, entries]) => entries.map(([, name]) => name))].join(" ")),
  );
  function fill() {
    const query = fold(dimensionFilter);
    const found = data.dimensions.filter((_, at) => words[at].includes(query));
    const rows = found.slice(0, MOST_LISTED).map((one) => dimensionRow(one, one.share, data.dimensions[0].share));
    const more = found.length - rows.length;
    list.replaceChildren(...rows, muted(!found.length ? "No match." : more ? `${whole(more)} more` : ""));
  }
  const label = "Filter by name or top node";
  const filter = element("input", { type: "search", placeholder: label, ariaLabel: label, value: dimensionFilter });
  filter.oninput = () => {
    dimensionFilter = filter.value;
    fill();
  };
  fill();
  return [
    element("h2", {}, "Dimensions"),
    muted("Each is a distribution over nodes. The bar is its share of the graph."),
    filter,
    list,
  ];
}
