// The map: a canvas that pans, zooms, and names the node under the pointer.

const EXTENT = 10000; // Coordinates run from minus this to plus this.
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

class NodeMap {
  /** How to colour the nodes: one of data.colourings. */
  colouring = data.colourings[0];
  /** The one group of that colouring to show, or null. */
  group = null;
  /** Says whether a node stands out, or is null if all do. */
  stressed = null;
  /** The node to ring, or null, and the nodes to join it to. */
  selected = null;
  linked = [];
  /** The theme that is open, or null. */
  theme = null;

  /** Where the themes' names were last drawn. */
  #names = [];
  #view = { x: 0, y: 0, zoom: 1 };
  #drag = null;
  #queued = false;

  constructor(canvas, tooltip, go) {
    Object.assign(this, { canvas, tooltip, go });
    new ResizeObserver(() => this.redraw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = (event) => this.#release(event);
    canvas.onpointercancel = () => (this.#drag = null);
    canvas.onpointerleave = () => (tooltip.hidden = true);
    canvas.onkeydown = (event) => this.#key(event);
    canvas.onfocus = canvas.onblur = () => this.redraw();
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / (event.deltaMode ? 15 : 400)), event.offsetX, event.offsetY);
    };
  }

  reset() {
    this.#view = { x: 0, y: 0, zoom: 1 };
    this.redraw();
  }

  /** Zooms about a point on the canvas. */
  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const before = this.#view.zoom;
    this.#view.zoom = Math.min(Math.max(before * factor, 0.5), 200);
    const growth = this.#view.zoom / before - 1;
    this.#pan((this.canvas.clientWidth / 2 - x) * growth, (this.canvas.clientHeight / 2 - y) * growth);
  }

  /** Centres a node if it is out of sight. */
  reveal(node) {
    const [x, y] = this.#projection()(node);
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (x < 0 || y < 0 || x > width || y > height) this.#pan(width / 2 - x, height / 2 - y);
  }

  redraw() {
    if (this.#queued) return;
    this.#queued = true;
    requestAnimationFrame(() => {
      this.#queued = false;
      this.#draw();
    });
  }

  #scale() {
    return (0.48 * Math.min(this.canvas.clientWidth, this.canvas.clientHeight) * this.#view.zoom) / EXTENT;
  }

  /** The nodes that are on the map. The main type's come first. */
  get #count() {
    return this.colouring.count ?? count;
  }

  /** Returns the function from a node to its place on the canvas. */
  #projection([xs, ys] = data.points) {
    const scale = this.#scale();
    const left = this.canvas.clientWidth / 2 - this.#view.x * scale;
    const top = this.canvas.clientHeight / 2 - this.#view.y * scale;
    return (node) => [left + xs[node] * scale, top + ys[node] * scale];
  }

  #pan(right, down) {
    this.#view.x -= right / this.#scale();
    this.#view.y -= down / this.#scale();
    this.tooltip.hidden = true;
    this.redraw();
  }

  #isInGroup(node) {
    return this.group === null || this.colouring.codes[node] === this.group;
  }

  #nearest(x, y, reach) {
    const place = this.#projection();
    let [best, least] = [null, reach ** 2];
    for (let node = 0; node < this.#count; node++) {
      const [across, down] = place(node);
      const squared = (across - x) ** 2 + (down - y) ** 2;
      if (squared < least && this.#isInGroup(node)) [best, least] = [node, squared];
    }
    return best;
  }

  #press(event) {
    if (event.button) return;
    this.#drag = { x: event.offsetX, y: event.offsetY, moved: false };
    this.canvas.setPointerCapture(event.pointerId);
  }

  #move({ offsetX: x, offsetY: y }) {
    const drag = this.#drag;
    if (!drag) {
      this.#hover(x, y);
    } else if (drag.moved || Math.hypot(x - drag.x, y - drag.y) > 4) {
      this.#pan(x - drag.x, y - drag.y);
      this.#drag = { x, y, moved: true };
    }
  }

  #release(event) {
    const isClick = this.#drag?.moved === false;
    this.#drag = null;
    if (!isClick) return;
    const [theme, node] = [this.#themeAt(event.offsetX, event.offsetY), this.#nearest(event.offsetX, event.offsetY, 12)];
    if (theme) this.go("dimension", theme.index);
    else if (node !== null) this.go("node", node);
  }

  #themeAt(x, y) {
    return this.#names.find((box) => Math.abs(box.x - x) < box.width / 2 && Math.abs(box.y - y) < box.height / 2)?.theme;
  }

  #hover(x, y) {
    const { canvas, tooltip } = this;
    const theme = this.#themeAt(x, y);
    const node = theme ? null : this.#nearest(x, y, 12);
    tooltip.hidden = node === null;
    canvas.classList.toggle("over-node", node !== null || theme !== undefined);
    if (node === null) return;
    const about = [typeOf(node), ...(data.labels?.[node] ?? [])].join(" · ");
    tooltip.replaceChildren(element("b", {}, nameOf(node)), element("p", { className: "muted" }, about));
    tooltip.style.left = `${Math.min(x + 14, canvas.clientWidth - tooltip.offsetWidth - 4)}px`;
    tooltip.style.top = `${Math.min(y + 14, canvas.clientHeight - tooltip.offsetHeight - 4)}px`;
  }

  #key(event) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) this.#pan(...ARROWS[event.key].map((sign) => 40 * sign));
    else if (event.key === "+" || event.key === "=") this.zoom(1.5);
    else if (event.key === "-") this.zoom(1 / 1.5);
    else if (event.key === "0") this.reset();
    else if (event.key === "Enter") this.go("node", this.#nearest(width / 2, height / 2, Infinity));
    else return;
    event.preventDefault();
  }

  #draw() {
    const { canvas } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const theme = getComputedStyle(canvas);
    const [ink, page, rule] = ["--ink", "--page", "--rule"].map((name) => theme.getPropertyValue(name));

    // The first layer holds the faded nodes, and each other one a colour.
    const place = this.#projection();
    const { colours, codes } = this.colouring;
    const layers = [rule, ...colours].map((colour) => ({ colour, points: [] }));
    for (let node = 0; node < this.#count; node++) {
      const [x, y] = place(node);
      if (x < -8 || y < -8 || x > width + 8 || y > height + 8) continue;
      const isLit = this.#isInGroup(node) && (this.stressed?.(node) ?? true);
      layers[isLit ? codes[node] + 1 : 0].points.push([x, y]);
    }
    const radius = Math.min(Math.max(130 / Math.sqrt(this.#count), 1.2) * this.#view.zoom ** 0.4, 5);
    const lit = layers.slice(1).sort((a, b) => b.points.length - a.points.length);
    pen.globalAlpha = 0.8;
    this.#drawDots(pen, layers[0], radius);
    for (const layer of lit) this.#drawDots(pen, layer, this.stressed ? Math.max(radius, 2) : radius);

    Object.assign(pen, { globalAlpha: 1, strokeStyle: ink, font: `600 13px ${theme.fontFamily}` });
    if (canvas.matches(":focus-visible")) pen.strokeRect(width / 2 - 6, height / 2 - 6, 12, 12);
    this.#drawThemeNames(pen, ink, page, theme.fontFamily);
    if (this.selected !== null) this.#drawSelection(pen, place, ink, page);
  }

  /** Names the themes, the open one and then the largest first, wherever there is room. */
  #drawThemeNames(pen, ink, page, family) {
    const size = this.canvas.clientWidth < 500 ? 10 : 12;
    this.#names = [];
    pen.save();
    Object.assign(pen, { font: `600 ${size}px ${family}`, textAlign: "center", textBaseline: "middle" });
    for (const theme of [this.theme, ...data.themes].filter((each) => each?.island)) {
      const [x, y] = this.#projection(theme.island.map((value) => [value]))(0);
      const room = Math.max(2.3 * theme.island[2] * this.#scale(), 7 * size);
      const parts = theme.name.split(", ").slice(0, room < 9 * size ? 1 : 2);
      const lines = parts.flatMap((part) => this.#wrap(pen, part, room)).slice(0, 3);
      const width = Math.max(...lines.map((line) => pen.measureText(line).width)) + 10;
      const box = { theme, x, y, width, height: lines.length * (size + 2) + 6 };
      const hits = (other) => Math.abs(other.x - x) < (other.width + width) / 2 && Math.abs(other.y - y) < (other.height + box.height) / 2;
      if (this.#names.some(hits)) continue;
      this.#names.push(box);
      Object.assign(pen, { globalAlpha: 0.85, fillStyle: page }).beginPath();
      pen.roundRect(x - width / 2, y - box.height / 2, width, box.height, 6);
      pen.fill();
      Object.assign(pen, { globalAlpha: (this.theme ?? theme) === theme && this.selected === null ? 1 : 0.5, fillStyle: ink });
      lines.forEach((line, at) => pen.fillText(line, x, y + (at - (lines.length - 1) / 2) * (size + 2)));
    }
    pen.restore();
  }

  #wrap(pen, text, room) {
    const lines = [];
    for (const word of text.slice(0, 60).split(" ")) {
      if (lines.length && pen.measureText(`${lines.at(-1)} ${word}`).width < room) lines.push(`${lines.pop()} ${word}`);
      else lines.push(word);
    }
    return lines;
  }

  #drawDots(pen, { colour, points }, radius) {
    pen.fillStyle = colour;
    for (const [x, y] of points) {
      if (radius < 1.6) { // So small a square looks round, and is far quicker.
        pen.fillRect(x - radius, y - radius, 1.8 * radius, 1.8 * radius);
      } else {
        pen.beginPath();
        pen.arc(x, y, radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  #drawSelection(pen, place, ink, page) {
    const [x, y] = place(this.selected);
    const ring = (node, radius) => {
      pen.beginPath();
      pen.arc(...place(node), radius, 0, 2 * Math.PI);
      pen.fillStyle = this.colouring.colours[this.colouring.codes[node]];
      pen.fill();
      pen.stroke();
    };
    pen.globalAlpha = 0.35;
    for (const node of this.linked) {
      pen.beginPath();
      pen.moveTo(x, y);
      pen.lineTo(...place(node));
      pen.stroke();
    }
    pen.globalAlpha = 1;
    for (const node of this.linked) ring(node, 3.5);
    pen.lineWidth = 2.5;
    ring(this.selected, 7);

    const name = nameOf(this.selected).replace(/^(.{40}).{2,}$/su, "$1…");
    Object.assign(pen, { textAlign: "center", lineJoin: "round", lineWidth: 5, strokeStyle: page, fillStyle: ink });
    const half = pen.measureText(name).width / 2 + 4;
    const middle = Math.min(Math.max(x, half), this.canvas.clientWidth - half);
    pen.strokeText(name, middle, y - 14);
    pen.fillText(name, middle, y - 14);
  }
}
