// The data, and the pieces that the page is built from. Text only ever enters as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const count = data.ids.length;
const isSample = count < data.total - data.untrained;

const byId = (id) => document.getElementById(id);
const nameOf = (node) => data.names[node].trim() || data.ids[node];
const typeOf = (node) => data.typeNames[data.types[node]];
const whole = (number) => number.toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** Makes an element. Children that are strings become text, and false ones are skipped. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function dot(colour) {
  const made = element("span", { className: "dot" });
  made.style.background = colour;
  return made;
}

/** A type's colour, unless the map is using the colours for something else. */
function typeColour(type) {
  const { name, names, colours } = map.colouring;
  if (name !== "Type") return "var(--muted)";
  return colours.at(names.indexOf(type)); // A type that is not listed is in the last group.
}

/** A line with a name, a bar of `length` from 0 to 1, and a value. It is a button if it acts. */
function barRow({ name, length, value, colour, action }) {
  const fill = element("span", { className: "fill" });
  fill.style.width = percent(Math.max(length, 0) || 0);
  fill.style.background = colour ?? "";
  return element(
    action ? "button" : "div",
    { className: "row", title: name, onclick: action },
    element("span", { className: "name" }, name),
    element("span", { className: "track" }, fill),
    element("span", { className: "value" }, value),
  );
}

/** A line chart with no axes, from `low` up to the largest value. */
function sparkline(values, colour = "", low = values.reduce((a, b) => Math.min(a, b))) {
  const shape = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const range = values.reduce((a, b) => Math.max(a, b)) - low || 1;
  const points = values.map((value, at) => `${at / (values.length - 1)},${1 - (value - low) / range}`);
  const [picture, line] = [shape("svg"), shape("polyline")];
  line.setAttribute("points", points.join(" "));
  line.style.stroke = colour;
  picture.setAttribute("viewBox", "0 0 1 1");
  picture.setAttribute("preserveAspectRatio", "none");
  picture.setAttribute("aria-hidden", "true");
  picture.classList.add("spark");
  picture.append(line);
  return picture;
}

/** Splits a flat list into pairs. */
const pairs = (flat) => flat.flatMap((value, at) => (at % 2 ? [] : [[value, flat[at + 1]]]));

/** Lists name a node by its place on this page or, if the sample lacks it, by its name. */
const isHere = (entry) => typeof entry === "number";
const entryName = (entry) => (isHere(entry) ? nameOf(entry) : entry);
const plural = (type) => (/s$/.test(type) ? type : `${type.replace(/([^aeiou])y$/, "$1ie")}s`);
