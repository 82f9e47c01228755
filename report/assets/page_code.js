// The page for OpenEdgeCGRA. It shows one kernel at a time: its listing, and its cells before each instruction that ran.

const CELL_WORDS = ["ROUT", "R0", "R1", "R2", "R3"];

// Kernel has what the source's pane and the player ask of a block.
class Kernel {
  constructor(own) {
    Object.assign(this, own, { number: data.code.kernels.indexOf(own), source: data.sources[own.source] });
    this.name = `kernel ${this.number}`;
    this.ops = own.instructions.flatMap((instruction, pc) => instruction.ops.map((op, slot) => ({ ...op, pc, slot })));
    this.binds = () => false;
  }
}

class ListingPane {
  draw(kernel) {
    this.rows = kernel.ops.map((op, i) => html("div", { class: "operation", onclick: () => select(opSelection(kernel, i)) },
      html("span", {}, tileName(op.cell)), html("span", {}, op.text), html("span", {}, op.label)));
    this.groups = kernel.instructions.map(({ block, length, runs }, pc) => html("div", { class: "instruction" },
      html("div", { class: "heading", onclick: () => goToRun((at) => at === pc) },
        html("strong", {}, String(pc)), `  ${length}; ${count(runs, "run")}; ${summaries[block].kind} ${summaries[block].name}`),
      this.rows.filter((_, i) => kernel.ops[i].pc === pc)));
    replace("listing", this.groups);
  }

  showCycle({ frame }) {
    this.groups.forEach((group, pc) => group.classList.toggle("live", pc === frame?.pc));
    if (frame && frame !== this.frame) this.groups[frame.pc].scrollIntoView({ block: "nearest", container: "nearest" });
    this.frame = frame;
  }

  showSelection({ ops }) {
    this.rows.forEach((row, i) => row.classList.toggle("on", ops.has(i)));
    this.rows[[...ops][0]]?.scrollIntoView({ block: "nearest", container: "nearest" });
  }
}

class CellsPane {
  constructor() {
    this.view = new Viewport("array");
    this.cells = data.array.tiles.map((tile, i) => this.drawCell(tile.at, i));
    this.links = data.array.links.map((link) => ({
      ...link, box: boxAround(link.points.map((point) => boxNear(point, 90))),
      element: wire("M" + link.points.join("L"), link.points.at(-2), link.points.at(-1), { class: "wire idle" }),
    }));
    this.view.show([...this.links, ...this.cells], boxAround(this.cells.map((cell) => cell.box)));
  }

  drawCell([x, y], index) {
    const [width, height] = data.array.tileSize, margin = 28;
    const [first, second] = [["first", 8], ["second", 22]].map(([name, top]) => svg("text", { class: name, x: width / 2 - 4, y: top }));
    const unit = svg("g", { class: "unit", transform: "translate(4,18)" }, svg("rect", { width: width - 8, height: 30, rx: 3 }), first, second);
    const words = CELL_WORDS.map((_, i) => svg("text", { class: "register", x: 5, y: 57 + 11.5 * i }));
    const element = svg("g", { class: "tile", transform: `translate(${x},${y})`, onclick: () => select(cellSelection(state.block, index)) },
      svg("rect", { width, height, rx: 5 }), svg("text", { class: "name", x: 5, y: 10 }, tileName(index)), unit, words);
    return { element, unit, first, second, words, box: { left: x - margin, top: y - margin, right: x + width + margin, bottom: y + height + margin } };
  }

  draw(kernel) {
    this.kernel = kernel;
    this.cells.forEach((cell, i) => {
      const own = kernel.ops.filter((op) => op.cell === i);
      cell.used = CELL_WORDS.map((name, k) => own.some((op) => k === 0 || op.text.includes(name)));
      cell.element.classList.toggle("idle", own.length === 0);
    });
  }

  showCycle({ frame, started }) {
    const live = [...started].map(([i, effect]) => ({ ...this.kernel.ops[i], effect }));
    this.cells.forEach((cell, i) => {
      const op = live.find((op) => op.cell === i);
      cell.unit.classList.toggle("live", Boolean(op));
      setText(cell.first, clip(op?.text ?? "", 23));
      setText(cell.second, clip(op?.effect.replace(/.*->/, "→") ?? "", 23));
      cell.words.forEach((line, k) => setText(line, frame && cell.used[k] ? `${CELL_WORDS[k]} ${frame.words[i * CELL_WORDS.length + k]}` : ""));
    });
    for (const link of this.links) link.element.classList.toggle("live", live.some((op) => op.cell === link.to && op.reads.includes(link.from)));
  }

  showSelection({ ops }) {
    const chosen = [...ops].map((i) => this.kernel.ops[i]);
    this.cells.forEach((cell, i) => cell.element.classList.toggle("on", chosen.some((op) => op.cell === i)));
  }
}

const selectionOf = (kernel, ops, describe) => ({ ops: new Set(ops), lines: new Set(ops.map((i) => kernel.ops[i].line)), describe });
const noSelection = () => selectionOf(null, [], () =>
  html("p", { class: "note" }, "Select a source line, an operation or a cell to see it in all three panes. A click on an instruction's heading goes to its next run."));

function opSelection(kernel, index) {
  const op = kernel.ops[index];
  return selectionOf(kernel, [index], ({ started }) => [
    title(op.text, ` on ${tileName(op.cell)}, in instruction ${op.pc}` + (op.label ? `: ${op.label}` : "")),
    paragraph(started.has(index) ? [html("code", {}, started.get(index)), " "] : "It does not run now. ", html("button", { onclick: goToStart }, "Next run")),
  ]);
}

function groupSelection(kernel, name, keep) {
  const ops = indices(kernel.ops, keep);
  const button = (i) => html("button", { onclick: () => select(opSelection(kernel, i)) }, `${kernel.ops[i].pc}: ${kernel.ops[i].text}`);
  return selectionOf(kernel, ops, () => [title(name, `: ${count(ops.length, "operation")}`), paragraph(ops.map(button))]);
}

const lineSelection = (kernel, line) => ({ ...groupSelection(kernel, `Line ${line}`, (op) => op.line === line), lines: new Set([line]) });
const cellSelection = (kernel, cell) => groupSelection(kernel, `Cell ${tileName(cell)}`, (op) => op.cell === cell);

const panes = { source: new SourcePane(), listing: new ListingPane(), array: new CellsPane() };

// showBlock shows the kernel that holds a block, at the block's first instruction that ran.
function showBlock(index) {
  const kernel = (state.block = new Kernel(data.code.kernels.find((k) => k.instructions.some((instruction) => instruction.block === index))));
  const runs = kernel.instructions.reduce((sum, instruction) => sum + instruction.runs, 0), kept = kernel.frames.length;
  resetPlayer(index, runs === 0 ? "This kernel never ran, so the page has no values for it." : kept === runs ? `Values cover all ${count(runs, "step")}.`
    : `Values cover ${grouped(kept)} of ${count(runs, "step")}; --html-from moves the start.`);
  setText(byId("why-title"), `Kernel ${kernel.number} has ${count(kernel.instructions.length, "instruction")}`);
  replace("why", kernel.pointers.map((use) => paragraph(`C${use.slice(1)}.`)));
  for (const pane of Object.values(panes)) pane.draw(kernel);
  state.frame = kernel.frames.findIndex((frame) => kernel.instructions[frame.pc].block === index);
  select(noSelection());
}

function showFrame(index) {
  const kernel = state.block, frame = kernel.frames[moveTo(index)];
  const now = { frame, started: new Map(indices(kernel.ops, (op) => op.pc === frame?.pc).map((i) => [i, frame.effects[kernel.ops[i].slot]])) };
  setText(byId("now"), frame ? `Cycle ${grouped(frame.time)}: launch ${grouped(frame.launch)}, instruction ${frame.pc}, which takes ${count(frame.cycles, "cycle")}` : "");
  showPanes(now);
}

const goToRun = (isWanted) => goToNext(indices(state.block.frames, (frame) => isWanted(frame.pc)));
const goToStart = () => goToRun((pc) => [...state.selection.ops].some((i) => state.block.ops[i].pc === pc));

function stepOp(step) {
  const kernel = state.block;
  select(opSelection(kernel, following([...kernel.ops.keys()], [...state.selection.ops][0], step)));
}

const focusedView = () => panes.array.view;

start("instruction", [["g", "Go to the selection's next run", { g: goToStart }]]);
