// The side panel's views. Each returns its elements, and moves on by setting the address.

const HISTORY_NAMES = { log_likelihood: "Log-likelihood", moved: "Share of tokens that moved" };
const MOST_LISTED = 300;
const themeAt = new Map(data.themes.map((theme) => [theme.index, theme]));
const themed = data.themes.reduce((sum, { size }) => sum + size, 0);
const hasCourse = data.periods?.starts.length > 1;

const go = (view, index) => (location.hash = index === undefined ? view : `${view}/${index}`);
const muted = (...text) => element("p", { className: "muted" }, ...text);
const heading = (text) => element("h3", {}, text);
const colourOf = (theme) => theme.colour ?? "var(--muted)";
const sharesOf = (node) => pairs(data.shares[node]).map(([index, share]) => [index, share / 1000]);

/** A node's whole name, as a button if the page has the node. */
function nodeLink(className, entry, ...more) {
  const action = isHere(entry) ? () => go("node", entry) : null;
  const name = element("span", { className: "name" }, entryName(entry));
  return element(action ? "button" : "div", { className, onclick: action }, name, ...more);
}

function themeRow(theme, ...more) {
  const name = element("span", { className: "name" }, theme.name);
  return element("button", { className: "row", onclick: () => go("dimension", theme.index) }, dot(colourOf(theme)), name, ...more);
}

let themeFilter = "";

function themeListPanel() {
  const list = element("div", { id: "theme-list" });
  const words = data.themes.map(({ name, top, typical }) =>
    fold([name, ...[...typical, ...top.flatMap(([, entries]) => entries)].map(([entry]) => entryName(entry))].join(" ")),
  );
  const row = (theme) =>
    themeRow(theme, hasCourse && sparkline(theme.course, colourOf(theme), 0), element("span", { className: "value" }, whole(theme.size)));
  function fill() {
    const found = data.themes.filter((_, at) => words[at].includes(fold(themeFilter)));
    const more = found.length - MOST_LISTED;
    list.replaceChildren(...found.slice(0, MOST_LISTED).map(row), muted(!found.length ? "No match." : more > 0 ? `${whole(more)} more` : ""));
  }
  const label = "Filter the themes";
  const filter = element("input", { type: "search", placeholder: label, ariaLabel: label, value: themeFilter });
  filter.oninput = () => {
    themeFilter = filter.value;
    fill();
  };
  fill();
  const course = hasCourse ? `its share by ${data.periods.name}, and ` : "";
  return [
    element("h2", {}, `${whole(data.themes.length)} themes`),
    muted(`Each with ${course}its number of ${plural(data.mainType)}. Open one here, or on the map.`),
    filter,
    list,
  ];
}

function courseChart(theme) {
  const { name, starts } = data.periods;
  const peak = theme.course.indexOf(Math.max(...theme.course));
  const period = (at) => `${+starts[at].toPrecision(10)}`;
  const bars = theme.course.map((share, at) => {
    const bar = element("span", { title: `${period(at)}: ${percent(share / 1000)}` });
    Object.assign(bar.style, { height: percent(share / theme.course[peak] || 0), background: colourOf(theme) });
    return bar;
  });
  const ends = [0, starts.length - 1].map((at) => element("span", {}, period(at)));
  return [
    heading(`Share by ${name}`),
    muted(`Highest in ${period(peak)}, at ${percent(theme.course[peak] / 1000)}.`),
    element("div", { className: "course", ariaHidden: true }, ...bars),
    element("div", { className: "axis muted" }, ...ends),
  ];
}

function themePanel(theme) {
  const chips = ([type, entries]) => [
    heading(`Top ${plural(type)}`),
    element("div", { className: "chips" }, ...entries.map(([entry]) => nodeLink("chip", entry))),
  ];
  const size = `${whole(theme.size)} of ${whole(themed)} ${plural(data.mainType)}`;
  return [
    element("h2", {}, theme.name),
    muted(dot(colourOf(theme)), `${size} · dimension ${theme.index}`),
    ...(hasCourse ? courseChart(theme) : []),
    theme.typical.length && heading(`Typical ${plural(data.mainType)}`),
    ...theme.typical.map(([entry]) => nodeLink("row", entry)),
    ...theme.top.flatMap(chips),
  ];
}

function nodePanel(node) {
  const shares = data.shares ? sharesOf(node).filter(([index, share]) => share >= 0.03 && themeAt.has(index)) : [];
  const value = (text) => element("span", { className: "value" }, text);
  const similarRow = ([entry, score, evidence]) =>
    nodeLink("row", entry, value(score.toFixed(2)), evidence && element("span", { className: "evidence" }, evidence));
  const byType = new Map([[typeOf(node), []]]);
  for (const each of data.similar[node]) {
    const type = typeOf(isHere(each[0]) ? each[0] : node);
    byType.set(type, [...(byType.get(type) ?? []), similarRow(each)]);
  }
  return [
    element("h2", {}, nameOf(node)),
    muted([typeOf(node), data.ids[node], ...(data.labels?.[node] ?? [])].join(" · ")),
    shares.length && heading("Its themes"),
    ...shares.map(([index, share]) => themeRow(themeAt.get(index), value(`${Math.round(100 * share)}%`))),
    !data.similar[node].length && muted("No node is like it."),
    ...[...byType].flatMap(([type, rows]) => (rows.length ? [heading(`Similar ${plural(type)}`), ...rows] : [])),
  ];
}

function detailsPanel() {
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
  return [
    element("h2", {}, "Details"),
    muted("Similar nodes lie together on the map. Click one or search for it; drag to move, and scroll to zoom."),
    heading("Nodes"),
    ...types.slice(0, 20).map(typeRow),
    types.length > 20 && muted(`and ${whole(types.length - 20)} more types`),
    history.length && element("details", {}, element("summary", {}, "How the fit went"), ...history.flatMap(trend)),
  ];
}
