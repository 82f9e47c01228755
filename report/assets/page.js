// The page of a mapping on a netlist: its panes, and the controls and keys that only it has.

const panes = { source: new SourcePane(), graph: new GraphPane(), array: new ArrayPane() };

function showBlock(index) {
  const block = (state.block = new Block(index));
  state.selection = noSelection(block);
  resetPlayer(index, coverageOf(block));
  replace("stage", block.stages.map(({ pass, graph }, i) => {
    const note = graph < 0 ? "too large to keep" : graph === block.stages[i - 1]?.graph ? "no change" : count(block.graphs[graph].nodes.length, "node");
    return html("option", { value: graph }, `${i ? `${i}. after ${pass}` : "before passes"} (${note})`);
  }), html("option", { value: 0, selected: "" }, `as mapped (${count(block.ops.length, "node")})`));
  drawWhy(block);
  panes.source.draw(block);
  panes.graph.draw(block, 0);
  panes.array.draw(block);
  state.frame = 0;
  showHeat(byId("heat").value);
  select(state.selection);
}

function showStage() {
  panes.graph.draw(state.block, Number(byId("stage").value));
  panes.graph.showSelection(state.selection);
  showFrame(state.frame);
}

function showHeat(heat) {
  byId("heat").value = heat;
  panes.array.showHeat(heat);
  showFrame(state.frame);
}

function showFrame(index) {
  const { block } = state, frame = block.frames[moveTo(index)];
  setText(byId("now"), !frame ? "" : `Cycle ${grouped(frame.time)}: launch ${grouped(frame.launch)}, ${block.isLoop ? `round ${grouped(frame.round)}, ` : ""}context ${frame.context}` +
    (frame.stalls ? `; waits ${count(frame.stalls, "cycle")} for a bank` : ""));
  showPanes(block.at(state.frame), byId("heat").value);
}

const canShow = (bound) => Boolean(bound.cycle) || ["memory", "units", "links", "registers"].includes(bound.cause);

function showBound(bound) {
  const { block } = state;
  showHeat(bound.cycle ? "" : bound.cause === "memory" ? "units" : bound.cause);
  if (bound.cycle) select(recurrenceSelection(block, bound.cycle));
  else if (bound.cause === "memory") select(groupSelection(block, "Loads and stores", indices(block.ops, (op) => op.memory)));
  else if (bound.cause === "units") select(groupSelection(block, "On units with no slot left", panes.array.fullUnits()));
  else select(noSelection(block));
}

function showBinding() {
  const bound = state.block.explanation.bounds.find((b) => b.binds && canShow(b));
  if (bound) showBound(bound);
}

const goToStart = () => goToNext(indices(state.block.frames, (frame) => frame.started.some(([op]) => op === state.selection.op)));

function stepOp(step, among = state.block.inOrder) {
  if (among.length) select(opSelection(state.block, following(among, state.selection.op, step)));
}

function stepRoute(step) {
  const { block, selection } = state, among = selection.among ?? [...block.routes.keys()];
  if (among.length) select(routeSelection(block, following(among, selection.route, step), among));
}

// find goes through the operations of exactly that name or, without one, those whose name or label has the text.
function find(text) {
  const { ops, inOrder, opNamed } = state.block;
  const found = opNamed.has(text) ? [opNamed.get(text)] : inOrder.filter((i) => `${ops[i].name} ${ops[i].label}`.toLowerCase().includes(text.toLowerCase()));
  if (found.length) stepOp(1, found);
  else select(groupSelection(state.block, `Named "${text}"`, []));
}

const focusedView = () => (document.querySelector(".wide #graph, :focus-within > #graph") ? panes.graph : panes.array).view;

on("stage", "change", showStage);
on("heat", "change", () => showHeat(byId("heat").value));
on("find", "keydown", ({ key, target }) => {
  if (key === "Enter") find(target.value);
  else if (key === "Escape") byId("graph").focus();
});
start("cycle", [
  ["r R", "Select the next or previous route of the selection", eitherWay("R", "r", stepRoute)],
  ["g", "Go to the selected operation's next start", { g: goToStart }],
  ["/", "Find an operation; Enter goes to the next", { "/": () => { byId("find").focus(); byId("find").select(); } }],
  ["b", "Show what binds II", { b: showBinding }],
  ["[ ]", "The graph after the previous or next pass", eitherWay("[", "]", (step) => stepMenu("stage", step))],
  ["h", "The next heat map", { h: () => stepMenu("heat", 1) }],
]);
