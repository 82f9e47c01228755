// The source's pane, and the panels that explain II and the cycles.

class SourcePane {
  draw(block) {
    const { first, lines, total } = block.source, opsByLine = Map.groupBy(block.ops, (op) => op.line);
    opsByLine.delete(0);
    this.block = block;
    this.used = [...opsByLine.keys()].sort((a, b) => a - b);
    const texts = new Map(total ? lines.map((text, i) => [first + i, text]) : this.used.map((line) => [line, opsByLine.get(line).map((op) => op.name).join(" ")]));
    this.rows = new Map([...texts].map(([line, text]) => [line, this.drawLine(line, text, opsByLine.get(line) ?? [])]));
    this.marked = { on: [], live: [] };
    const note = !total ? "is not at hand, so lines list their operations" : lines.length < total ? `lines ${grouped(first)} to ${grouped(first + lines.length - 1)} of ${grouped(total)}` : "";
    setText(byId("file"), note || block.name);
    replace("source", [...this.rows.values()]);
    this.rows.get(this.used[0])?.scrollIntoView({ block: "start", container: "nearest" });
  }

  drawLine(line, text, ops) {
    const binds = ops.some((op) => this.block.binds(op.name));
    const row = html("div", { class: "line", "data-line": line, onclick: () => select(lineSelection(this.block, line)) },
      html("span", {}, String(line)), html("span", {}, ops.length ? `${binds ? "↻" : ""}(${ops.length})` : ""), html("span", {}, text));
    row.classList.toggle("used", ops.length > 0);
    row.classList.toggle("binds", binds);
    return row;
  }

  mark(name, lines) {
    for (const row of this.marked[name]) row.classList.remove(name);
    this.marked[name] = [...lines].flatMap((line) => this.rows.get(line) ?? []);
    for (const row of this.marked[name]) row.classList.add(name);
  }

  showCycle(now) {
    this.mark("live", [...now.started.keys()].map((op) => this.block.ops[op].line));
  }

  showSelection(selection) {
    this.mark("on", selection.lines);
    this.marked.on[0]?.scrollIntoView({ block: "nearest", container: "nearest" });
  }
}

const cell = (...children) => html("td", {}, ...children);
const numberCell = (text) => html("td", { class: "number" }, text);

function drawWhy(block) {
  const { bounds, failures, use, remedies, doubts = [], homes = [] } = block.explanation;
  const listed = (verb, some) => (some.length ? paragraph(`It ${verb} ${some.map((home) => `${home.variable} at ${home.register}`).join(", ")}.`) : []);
  const costs = Object.entries(block.cost).filter(([part, n]) => part !== "total" && n > 0).map(([part, n]) => `${part.replace("_", " and ")} ${grouped(n)}`);
  setText(byId("why-title"), !block.isLoop ? `This straight block takes ${count(block.ii, "cycle")}` + (block.parts.length > 1 ? `, in ${block.parts.length} regions` : "")
    : `II is ${block.ii}` + (block.optimal ? ", which is optimal for this graph" : `, and the bound is ${block.mii}`));
  replace("why",
    html("table", {}, bounds.toSorted((a, b) => b.ii - a.ii).map((bound) => html("tr", { class: bound.binds ? "binds" : "" },
      cell(canShow(bound) ? html("button", { title: "Show it", onclick: () => showBound(bound) }, bound.cause) : bound.cause),
      numberCell(`≥ ${bound.ii}`), cell(bound.binds ? "Binds: " : "", bound.detail)))),
    failures.map((f) => paragraph(`II ${f.ii} was not reached` + (f.congested.length ? `; most congested were ${f.congested.join(", ")}.` : "."))),
    doubts.map((d) => paragraph(`The ${d.to.opcode} of ${d.array} at line ${d.to.line} waits for an earlier iteration's ${d.from.opcode} at line ${d.from.line}, `
      + "in case they touch one element. If they never do, write #pragma GCC ivdep above the loop.")),
    remedies.map((r) => paragraph(`With ${r.change}, the bound would be ${r.bound}, from ${r.cause}.`)),
    costs.length ? paragraph(`It costs ${count(block.total, "cycle")}: ${costs.join(", ")}.`) : [],
    listed("reads", homes.filter((home) => home.read)), listed("writes", homes.filter((home) => home.written)),
    paragraph("Slots in use: " + use.filter((u) => u.slots > 0).map((u) => `${u.resource} ${percent(u.used, u.slots)}`).join(", ") + "."));
}

function shares(parts, whole) {
  return html("table", { class: "shares" }, parts.map(([name, n]) => {
    const bar = html("div", { class: "share" });
    bar.style.width = `${whole ? (100 * n) / whole : 0}%`;
    return html("tr", {}, cell(name), numberCell(grouped(n)), numberCell(percent(n, whole)), cell(bar));
  }));
}

function drawCycles() {
  const { cycles, cpu, dma, speedup, regions, auto, unpipelined, host_loops: hostLoops, host_code: hostCode, warnings = [] } = data.report;
  const stalls = summaries.reduce((sum, block) => sum + block.cost.stalls, 0), loads = regions.reduce((sum, region) => sum + region.loads, 0);
  const mostRanked = 8, rest = byCost.slice(mostRanked);
  const ranked = byCost.slice(0, mostRanked).map((block) => [html("button", { title: "Show it", onclick: () => showBlock(block.index) }, clip(block.name, 24)), block.total]);
  if (rest.length) ranked.push([`${rest.length} more`, rest.reduce((sum, block) => sum + block.total, 0)]);
  setText(byId("cycles-title"), `The kernel takes ${count(cycles.total, "cycle")}`);
  replace("cycles",
    shares(["array", "launch", "config", ...(data.code ? [] : ["transfer"]), "host"].map((part) => [part, cycles[part]]), cycles.total),
    paragraph(`The speed-up is ${speedup.toFixed(2)}: the host alone would take an estimated ${count(cpu.cycles, "cycle")}, for ${count(cpu.instructions, "instruction")}.`),
    dma ? paragraph(`DMA moves ${count(dma.bytes, "byte")} in ${count(dma.busy, "cycle")}, ${grouped(dma.overlapped)} of them while the array runs.` +
      (dma.far_accesses ? ` Accesses to main memory stall the array for ${count(dma.far_stalls, "cycle")}.` : "")) : [],
    stalls ? paragraph(`The array waits ${count(stalls, "cycle")} for ${data.code ? "accesses and multiplications" : "memory"}.`) : [],
    summaries.length ? [] : paragraph("No loop is on the array."),
    auto ? paragraph(auto.pragmas.length ? `It took ${count(auto.before.total, "cycle")} before --auto chose:` : "--auto found no transformation that saves cycles.") : [],
    (auto?.pragmas ?? []).map((p) => paragraph(`${p.file}:${p.line}`, p.lines.map((line) => html("div", {}, html("code", {}, line))))),
    summaries.length > 1 ? [paragraph("Array, launch and config, by loop and block:"), shares(ranked, cycles.total),
      paragraph(`They lie in ${count(regions.length, data.code ? "kernel" : "region")}, with ${count(loads, "load")} in all.`)] : [],
    unpipelined.map((loop) => paragraph(`The loop ${loop.name} is not pipelined, and runs as straight blocks: ${loop.reason}`)),
    hostCode.map((loop) => paragraph(`The outer loop ${loop.name} stays on the host: ${loop.reason}`)),
    hostLoops.map((loop) => paragraph(`The loop ${loop.name} stays on the host: ${loop.reason}`)),
    data.code ? [] : paragraph("Memory is unbounded: all data is taken to fit beside the array."),
    warnings.map((warning) => paragraph(`Warning: ${warning}`)));
}

function coverageOf(block) {
  const kept = block.frames.reduce((sum, frame) => sum + 1 + frame.stalls, 0);
  if (block.cycles === 0) return `This ${block.kind} never ran, so the page has no values for it.`;
  if (kept === block.cycles) return `Values cover all ${count(kept, "cycle")} of this ${block.kind}.`;
  if (kept === 0) return `This ${block.kind} does not run from cycle ${grouped(data.from)} on, so the page has no values for it.`;
  const last = block.frames.at(-1);
  return `Values cover ${grouped(kept)} of this ${block.kind}'s ${count(block.cycles, "cycle")}, from ${grouped(block.frames[0].time)} to ${grouped(last.time + last.stalls)}; --html-from moves the start.`;
}
