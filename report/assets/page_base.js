// What the panes share. Users' text enters the page only through html and svg, as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") element.addEventListener("click", value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(2)) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const replace = (id, ...children) => { byId(id).replaceChildren(); fill(byId(id), {}, children); };
const paragraph = (...children) => html("p", {}, ...children);
const title = (text, ...rest) => paragraph(html("strong", {}, text), ...rest);

const clip = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);
const grouped = (n) => n.toLocaleString("en");
const count = (n, one, many = one + "s") => `${grouped(n)} ${n === 1 ? one : many}`;
const percent = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;
const indices = (list, keep) => list.flatMap((item, i) => (keep(item, i) ? [i] : []));

// brief shortens a value. A float loses its last digits and keeps its exponent; a long integer loses its middle.
function brief(value, most) {
  if (value.length <= most) return value;
  const [, digits, exponent] = value.match(/^(-?\d+\.\d+)(e.*)?$/) ?? [];
  if (digits && digits.indexOf(".") < most - 1) return clip(digits, most - (exponent ?? "").length) + (exponent ?? "");
  return clip(value, most - 2) + value.slice(-2);
}

// Only changes touch the document, which keeps a step quick on a large array.
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// wire draws an arrow whose path ends at tip, coming from before.
function wire(path, before, tip, attributes, ...children) {
  const angle = (Math.atan2(tip[1] - before[1], tip[0] - before[0]) * 180) / Math.PI;
  return svg("g", attributes, svg("path", { class: "reach", d: path }), svg("path", { class: "shaft", d: path }),
    svg("path", { class: "head", d: "M1.5,0L-9,-5V5Z", transform: `translate(${tip}) rotate(${angle})` }), children);
}

const boxNear = ([x, y], reach) => ({ left: x - reach, right: x + reach, top: y - reach, bottom: y + reach });

function boxAround(boxes) {
  const all = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const box of boxes) {
    all.left = Math.min(all.left, box.left);
    all.top = Math.min(all.top, box.top);
    all.right = Math.max(all.right, box.right);
    all.bottom = Math.max(all.bottom, box.bottom);
  }
  return all;
}

// Viewport pans and zooms the drawing in an svg element.
class Viewport {
  static legible = 0.7; // the scale at which text reads well
  static far = 0.33; // below it, text is left out

  constructor(id) {
    this.element = byId(id);
    this.drawing = this.element.appendChild(svg("g"));
    this.centre = [0, 0];
    this.scale = 1;
    this.parts = [];
    replace(id + "-zoom",
      html("button", { "aria-label": "Zoom out", onclick: () => this.zoom(1 / 1.4) }, "−"),
      html("button", { "aria-label": "Zoom in", onclick: () => this.zoom(1.4) }, "+"),
      html("button", { onclick: () => this.fit() }, "Fit"),
      html("button", { title: "Fill the window, or stop doing so (f)", onclick: () => this.widen() }, "Wide"));
    this.element.addEventListener("wheel", (event) => {
      event.preventDefault();
      const frame = this.element.getBoundingClientRect();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
      this.zoom(Math.exp(-pixels / 400), event.clientX - frame.left - frame.width / 2, event.clientY - frame.top - frame.height / 2);
    }, { passive: false });
    this.element.addEventListener("pointerdown", (event) => (this.grip = [event.clientX, event.clientY]));
    this.element.addEventListener("pointermove", (event) => this.drag(event));
    this.element.addEventListener("click", (event) => this.endClick(event), true);
    new ResizeObserver(() => (this.fitted ? this.fit() : this.apply())).observe(this.element);
  }

  drag(event) {
    if (!event.buttons || !this.grip) return;
    const [x, y] = [this.grip[0] - event.clientX, this.grip[1] - event.clientY];
    if (!this.dragged && Math.hypot(x, y) < 4) return;
    this.element.setPointerCapture(event.pointerId);
    [this.grip, this.dragged] = [[event.clientX, event.clientY], true];
    this.pan(x, y);
  }

  // endClick keeps the end of a drag from selecting.
  endClick(event) {
    if (this.dragged) event.stopPropagation();
    this.dragged = false;
  }

  widen() {
    this.element.closest("section").classList.toggle("wide");
    this.element.focus();
  }

  // show draws parts in order. Each has an element and a box.
  show(parts, home) {
    this.drawing.replaceChildren();
    fill(this.drawing, {}, parts.map((part) => part.element));
    [this.parts, this.home] = [parts, home];
    this.fit();
  }

  // scaleFor has a floor, since a hidden pane has no size.
  scaleFor(box) {
    const margin = 24;
    return Math.max(0.002, Math.min(1.25, (this.element.clientWidth - margin) / (box.right - box.left), (this.element.clientHeight - margin) / (box.bottom - box.top)));
  }

  look(box, scale) {
    [this.centre, this.scale, this.fitted] = [[(box.left + box.right) / 2, (box.top + box.bottom) / 2], scale, false];
    this.apply();
  }

  fit() {
    if (!this.home) return;
    this.look(this.home, this.scaleFor(this.home));
    this.fitted = true;
  }

  sight() {
    const [x, y] = [this.element.clientWidth / this.scale / 2, this.element.clientHeight / this.scale / 2];
    return { left: this.centre[0] - x, right: this.centre[0] + x, top: this.centre[1] - y, bottom: this.centre[1] + y };
  }

  // reveal moves only if the boxes are out of sight, or much smaller than they could be shown.
  reveal(boxes) {
    if (boxes.length === 0 || this.element.clientWidth === 0) return;
    const box = boxAround(boxes), most = this.scaleFor(box);
    const sight = this.sight(), inSight = box.left >= sight.left && box.right <= sight.right && box.top >= sight.top && box.bottom <= sight.bottom;
    const wanted = Math.min(most, Math.max(this.scale, Viewport.legible));
    if (!inSight || this.scale < 0.65 * wanted) this.look(box, wanted);
  }

  // zoom keeps in place the spot that is x and y pixels from the centre.
  zoom(factor, x = 0, y = 0) {
    const scale = Math.min(4, Math.max(this.scaleFor(this.home) / 8, this.scale * factor));
    this.centre = [this.centre[0] + x / this.scale - x / scale, this.centre[1] + y / this.scale - y / scale];
    [this.scale, this.fitted] = [scale, false];
    this.apply();
  }

  pan(x, y) {
    [this.centre, this.fitted] = [[this.centre[0] + x / this.scale, this.centre[1] + y / this.scale], false];
    this.apply();
  }

  // apply hides the parts that are out of sight, which the browser would otherwise lay out in every step.
  apply() {
    const { clientWidth, clientHeight } = this.element, sight = this.sight();
    for (const { element, box } of this.parts) {
      element.classList.toggle("unseen", box.right < sight.left || box.left > sight.right || box.bottom < sight.top || box.top > sight.bottom);
    }
    this.drawing.setAttribute("transform", `translate(${clientWidth / 2},${clientHeight / 2}) scale(${this.scale}) translate(${-this.centre[0]},${-this.centre[1]})`);
    this.element.classList.toggle("far", this.scale < Viewport.far);
  }
}

const [ON_LINK, IN_REGISTER, IN_UNIT] = [0, 1, 2];
const ORDER = -1;
const tileName = (tile) => `r${Math.floor(tile / data.array.cols)}c${tile % data.array.cols}`;
const shortName = (resource) => resource.slice(resource.indexOf(".") + 1);

// summaries has what the report says of each of the page's blocks. A straight block's ii is its length, over all its parts.
const summaries = data.blocks.map(({ parts }, index) => {
  const own = parts.map((part) => data.report.blocks[part.block]), sum = (of) => own.reduce((total, part) => total + of(part), 0);
  const loop = data.report.loops.find((loop) => loop.block === parts[0].block);
  if (loop) return { ...loop, index, isLoop: true, kind: "loop", runs: loop.launches, total: loop.cost.total };
  return {
    index, isLoop: false, kind: "block", name: own[0].name, runs: own[0].runs, ii: sum((part) => part.contexts),
    cycles: sum((part) => part.cost.steady + part.cost.stalls), total: sum((part) => part.cost.total),
    cost: Object.fromEntries(Object.keys(own[0].cost).map((key) => [key, sum((part) => part.cost[key])])),
  };
});
const byCost = summaries.toSorted((a, b) => b.total - a.total);

// Block joins what the report and the page's data say of a loop or a straight block.
class Block {
  constructor(index) {
    const own = data.blocks[index], mapped = own.graphs[0];
    Object.assign(this, summaries[index], own, own.recording, { source: data.sources[own.source] });
    this.ops = own.ops.map((op, i) => ({ line: 0, ...mapped.nodes[i], ...op }));
    this.routes = own.routes.map((holdings, i) => {
      const [from, to, operand, distance] = mapped.edges[i];
      return { from, to, operand, distance, holdings };
    });
    this.opNamed = new Map(this.ops.map((op, i) => [op.name, i]));
    this.inOrder = [...this.ops.keys()].sort((a, b) => this.ops[a].cycle - this.ops[b].cycle);
    const binding = own.explanation.bounds.find((bound) => bound.binds && bound.cycle);
    this.recurrence = (binding?.cycle ?? []).map((member) => member.name);
    const next = new Map(this.recurrence.map((name, i) => [name, this.recurrence[(i + 1) % this.recurrence.length]]));
    this.binds = (name) => next.has(name);
    this.bindsEdge = (from, to) => next.get(from) === to;
  }

  // at returns a frame's live operations and holdings, by index.
  at(index) {
    const frame = this.frames[index] ?? { context: 0, started: [], held: [] };
    const iteration = (cycle) => frame.round - Math.floor(cycle / this.ii);
    return {
      context: frame.context,
      started: new Map(frame.started.map(([op, value, text]) => [op, { value: this.texts[value], text: this.texts[text], iteration: iteration(this.ops[op].cycle) }])),
      held: new Map(frame.held.map(([holding, value]) => [holding, { value: this.texts[value], iteration: iteration(this.holdings[holding].cycle) }])),
    };
  }
}
