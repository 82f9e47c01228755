// The array's pane. A tile shows the units that the block uses, and the registers that hold a live value.

const TILE_HEAD = 18, UNIT_HEIGHT = 32, REGISTER_LINES = 4;

const arrayKeys = {
  "": "A solid box starts its operation now; a dashed one is idle. A thick link carries the value beside it.",
  units: "The share of each tile's unit slots, over the contexts, that compute or copy. The fill grows with it.",
  links: "The share of the contexts in which a link carries a value. Its width grows with it.",
  registers: "The share of each tile's register slots, over the contexts, that hold a computed value. The fill grows with it.",
};

class ArrayPane {
  constructor() {
    this.view = new Viewport("array");
  }

  draw(block) {
    this.block = block;
    this.tiles = data.array.tiles.map((tile, i) => this.drawTile(tile, i));
    this.links = data.array.links.map((link, i) => this.drawLink(link, i));
    this.units = new Map();
    block.ops.forEach((op, i) => {
      const unit = this.unitOf(op.unit, op.tile);
      for (let cycle = 0; cycle < op.busy; cycle++) unit.slots.set((op.cycle + cycle) % block.ii, { op: i, continues: cycle > 0 });
    });
    block.holdings.forEach((holding, i) => {
      if (holding.kind === ON_LINK) this.links[holding.place].holdings.push(i);
      else if (holding.kind === IN_REGISTER) this.tiles[holding.place].holdings.push(i);
      else this.unitOf(holding.resource, holding.place).slots.set(holding.cycle % block.ii, { holding: i });
    });
    this.busyLinks = this.links.filter((link) => link.holdings.length > 0);
    const used = new Set(this.tiles.filter((tile) => tile.used.length + tile.holdings.length > 0));
    for (const link of this.busyLinks) used.add(this.tiles[link.to]);
    for (const tile of used) tile.element.classList.remove("idle");
    for (const link of this.busyLinks) link.element.classList.remove("idle");
    const labels = this.busyLinks.map(({ text, box }) => ({ element: text, box }));
    this.view.show([...this.links.filter((link) => link.holdings.length === 0), ...this.tiles, ...this.busyLinks, ...labels],
      boxAround([...(used.size ? used : this.tiles)].map((tile) => tile.box)));
  }

  drawTile(tile, index) {
    const [width, height] = data.array.tileSize, [x, y] = tile.at, margin = 28;
    const heat = svg("text", { class: "heat", x: width / 2, y: height / 2 + 6 });
    const element = svg("g", { class: tile.memory ? "tile idle memory" : "tile idle", transform: `translate(${x},${y})`, onclick: () => select(tileSelection(this.block, index)) },
      svg("rect", { width, height, rx: 5 }), svg("text", { class: "name", x: 5, y: 10 }, tileName(index)),
      tile.memory ? svg("text", { class: "name port", x: width - 5, y: 10 }, "memory") : [], heat);
    return { ...tile, element, heat, used: [], holdings: [], lines: [], box: { left: x - margin, top: y - margin, right: x + width + margin, bottom: y + height + margin } };
  }

  drawLink(link, index) {
    const element = wire("M" + link.points.join("L"), link.points.at(-2), link.points.at(-1), { class: "wire idle", onclick: () => select(linkSelection(this.block, index)) });
    const text = svg("text", { class: "label", x: link.label[0], y: link.label[1], "text-anchor": ["start", "middle", "end"][2 * link.left] });
    return { ...link, element, text, holdings: [], box: boxAround(link.points.map((point) => boxNear(point, 90))) };
  }

  // unitOf draws a unit when the block first names it.
  unitOf(name, place) {
    if (this.units.has(name)) return this.units.get(name);
    const tile = this.tiles[place], width = data.array.tileSize[0] - 8;
    const unit = { name, slots: new Map(), first: svg("text", { class: "first", x: width / 2, y: 8 }), second: svg("text", { class: "second", x: width / 2, y: 22 }) };
    const onclick = (event) => {
      if (unit.slot?.op === undefined) return;
      event.stopPropagation();
      select(opSelection(this.block, unit.slot.op));
    };
    unit.element = svg("g", { class: "unit", transform: `translate(4,${TILE_HEAD + tile.used.length * UNIT_HEIGHT})`, onclick },
      svg("title", {}, name), svg("rect", { width, height: UNIT_HEIGHT - 2, rx: 3 }), unit.first, unit.second);
    tile.element.append(unit.element);
    tile.used.push(unit);
    this.units.set(name, unit);
    return unit;
  }

  showCycle(now, selection, heat) {
    for (const unit of this.units.values()) {
      const slot = (unit.slot = unit.slots.get(now.context));
      const live = slot && !slot.continues && (now.started.get(slot.op) ?? now.held.get(slot.holding));
      unit.element.classList.toggle("live", Boolean(live));
      unit.element.classList.toggle("on", selection.ops.has(slot?.op) || selection.holdings.has(slot?.holding));
      setText(unit.first, !slot ? "" : slot.op === undefined ? "copy" : clip(this.block.ops[slot.op].label, 14));
      setText(unit.second, live ? brief(live.value, 14) : slot?.continues ? "continued" : "");
    }
    for (const tile of this.tiles) this.showRegisters(tile, now, selection);
    for (const link of heat ? [] : this.busyLinks) {
      const live = link.holdings.filter((i) => now.held.has(i));
      link.element.classList.toggle("live", live.length > 0);
      setText(link.text, live.length > 1 ? `${live.length} values` : live.length ? brief(now.held.get(live[0]).value, link.left === 0.5 ? 8 : 11) : "");
    }
  }

  showRegisters(tile, now, selection) {
    const live = tile.holdings.filter((i) => now.held.has(i));
    while (tile.lines.length < Math.min(live.length, REGISTER_LINES)) {
      const y = TILE_HEAD + tile.used.length * UNIT_HEIGHT + 6 + 11 * tile.lines.length;
      tile.lines.push(tile.element.appendChild(svg("text", { class: "register", x: 5, y })));
    }
    tile.lines.forEach((line, k) => {
      const overflows = k === REGISTER_LINES - 1 && live.length > REGISTER_LINES;
      const name = k < live.length && clip(this.block.holdings[live[k]].variable ?? shortName(this.block.holdings[live[k]].resource), 7);
      setText(line, overflows ? `and ${live.length - k} more` : name ? `${name} ${brief(now.held.get(live[k]).value, 16 - name.length)}` : "");
      line.classList.toggle("on", !overflows && selection.holdings.has(live[k]));
    });
  }

  // showHeat takes "units", "links", "registers" or, for none, "".
  showHeat(heat) {
    const { ii, holdings } = this.block;
    this.view.element.classList.toggle("heated", heat !== "");
    setText(byId("array-key"), arrayKeys[heat]);
    for (const tile of this.tiles) {
      const [used, places] = heat === "units" ? [tile.used.reduce((sum, unit) => sum + unit.slots.size, 0), tile.units]
        : heat === "registers" ? [tile.holdings.length, tile.registers] : [0, 0];
      tile.element.style.setProperty("--use", places ? used / places / ii : 0);
      setText(tile.heat, places ? percent(used, places * ii) : "");
    }
    for (const link of this.busyLinks) {
      const used = new Set(link.holdings.map((i) => holdings[i].cycle % ii)).size;
      link.element.classList.remove("live");
      link.element.classList.toggle("warm", heat === "links");
      link.element.style.setProperty("--use", used / ii);
      setText(link.text, heat === "links" ? percent(used, ii) : "");
    }
  }

  showSelection(selection) {
    const chosen = new Set([...selection.ops].map((op) => this.tiles[this.block.ops[op].tile])), passed = new Set();
    for (const link of this.busyLinks) {
      const on = link.holdings.some((i) => selection.holdings.has(i));
      link.element.classList.toggle("on", on);
      if (on) passed.add(this.tiles[link.from]).add(this.tiles[link.to]);
    }
    for (const tile of this.tiles) {
      tile.element.classList.toggle("on", chosen.has(tile));
      tile.element.classList.toggle("passed", passed.has(tile));
    }
    this.view.element.classList.toggle("selecting", chosen.size > 0);
    const boxes = (tiles) => tiles.map((tile) => tile.box), all = boxes([...chosen, ...passed]);
    const longRoutes = selection.route === undefined && chosen.size === 1 && this.view.scaleFor(boxAround(all)) < Viewport.far;
    this.view.reveal(longRoutes ? boxes([...chosen]) : all); // an operation's value matters more than the far ends of its routes
  }

  // fullUnits returns the operations on units that have no slot left.
  fullUnits() {
    return indices(this.block.ops, (op) => this.units.get(op.unit).slots.size === this.block.ii);
  }
}
