// The page's state, its controls and its keys.

const panes = { source: new SourcePane(), graph: new GraphPane(), array: new ArrayPane() };
const state = { block: null, frame: 0, selection: null, timer: null };

function showBlock(index) {
  const block = (state.block = new Block(index));
  pause();
  state.selection = noSelection(block);
  byId("block").value = index;
  byId("frame").max = Math.max(0, block.frames.length - 1);
  for (const id of ["back", "play", "forward", "frame"]) byId(id).disabled = block.frames.length === 0;
  setText(byId("coverage"), coverageOf(block));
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
  const { block, selection } = state;
  byId("frame").value = state.frame = Math.max(0, Math.min(index, block.frames.length - 1));
  const frame = block.frames[state.frame], now = block.at(state.frame);
  setText(byId("now"), !frame ? "" : `Cycle ${grouped(frame.time)}: launch ${grouped(frame.launch)}, ${block.isLoop ? `round ${grouped(frame.round)}, ` : ""}context ${frame.context}` +
    (frame.stalls ? `; waits ${count(frame.stalls, "cycle")} for a bank` : ""));
  for (const pane of Object.values(panes)) pane.showCycle(now, selection, byId("heat").value);
  const panel = byId("selection"), focused = [...panel.querySelectorAll("button")].indexOf(document.activeElement);
  replace("selection", selection.describe(now));
  if (focused >= 0) (panel.querySelectorAll("button")[focused] ?? panel.querySelector("button"))?.focus();
}

function select(selection) {
  state.selection = selection;
  for (const pane of Object.values(panes)) pane.showSelection(selection);
  showFrame(state.frame);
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

function pause() {
  clearInterval(state.timer);
  state.timer = null;
  setText(byId("play"), "Play");
  byId("selection").ariaLive = "polite";
}

function play() {
  const atEnd = () => state.frame >= state.block.frames.length - 1;
  pause();
  if (atEnd()) showFrame(0);
  setText(byId("play"), "Pause");
  byId("selection").ariaLive = "off";
  state.timer = setInterval(() => {
    showFrame(state.frame + 1);
    if (atEnd()) pause();
  }, 1000 / byId("speed").value);
}

const playOrPause = () => (state.timer ? pause() : play());

function goTo(frame) {
  pause();
  showFrame(frame);
}

// following returns the item that lies a step from another in a list, and goes round at the ends.
function following(list, item, step) {
  const at = list.indexOf(item);
  return at < 0 ? list.at(step > 0 ? 0 : -1) : list.at((at + step) % list.length);
}

function goToStart() {
  const starts = indices(state.block.frames, (frame) => frame.started.some(([op]) => op === state.selection.op));
  if (starts.length) goTo(starts.find((frame) => frame > state.frame) ?? starts[0]);
}

function stepOp(step, among = state.block.inOrder) {
  if (among.length) select(opSelection(state.block, following(among, state.selection.op, step)));
}

function stepRoute(step) {
  const { block, selection } = state, among = selection.among ?? [...block.routes.keys()];
  if (among.length) select(routeSelection(block, following(among, selection.route, step), among));
}

function stepLine(step) {
  const { used } = panes.source;
  if (used.length) select(lineSelection(state.block, following(used, [...state.selection.lines][0], step)));
}

function stepMenu(id, step) {
  const menu = byId(id);
  menu.selectedIndex = (menu.selectedIndex + step + menu.length) % menu.length;
  menu.dispatchEvent(new Event("change"));
}

// find goes through the operations of exactly that name or, without one, those whose name or label has the text.
function find(text) {
  const { ops, inOrder, opNamed } = state.block;
  const found = opNamed.has(text) ? [opNamed.get(text)] : inOrder.filter((i) => `${ops[i].name} ${ops[i].label}`.toLowerCase().includes(text.toLowerCase()));
  if (found.length) stepOp(1, found);
  else select(groupSelection(state.block, `Named "${text}"`, []));
}

function switchScheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const focusedView = () => (document.querySelector(".wide #graph, :focus-within > #graph") ? panes.graph : panes.array).view;
const stepDown = (step) => (document.activeElement === byId("source") ? stepLine(step) : stepOp(step));
const eitherWay = (back, forth, act) => ({ [back]: () => act(-1), [forth]: () => act(1) });

const keys = [
  ["← →", "The previous or next cycle", eitherWay("ArrowLeft", "ArrowRight", (step) => goTo(state.frame + step))],
  ["Home End", "The first or last cycle", { Home: () => goTo(0), End: () => goTo(Infinity) }],
  ["Space", "Play or pause", { " ": playOrPause }],
  ["↑ ↓", "Select the previous or next operation; in the source, a line", eitherWay("ArrowUp", "ArrowDown", stepDown)],
  ["r R", "Select the next or previous route of the selection", eitherWay("R", "r", stepRoute)],
  ["g", "Go to the selected operation's next start", { g: goToStart }],
  ["/", "Find an operation; Enter goes to the next", { "/": () => { byId("find").focus(); byId("find").select(); } }],
  ["b", "Show what binds II", { b: showBinding }],
  ["Esc", "Select nothing", { Escape: () => select(noSelection(state.block)) }],
  ["[ ]", "The graph after the previous or next pass", eitherWay("[", "]", (step) => stepMenu("stage", step))],
  ["h", "The next heat map", { h: () => stepMenu("heat", 1) }],
  ["l L", "The next or previous loop or block, by cost", eitherWay("L", "l", (step) => stepMenu("block", step))],
  ["+ − 0", "Zoom or fit the array, or the graph if it has the focus", { ...eitherWay("-", "+", (step) => focusedView().zoom(1.4 ** step)), 0: () => focusedView().fit() }],
  ["w a s d", "Pan the same", { ...eitherWay("a", "d", (step) => focusedView().pan(80 * step, 0)), ...eitherWay("w", "s", (step) => focusedView().pan(0, 80 * step)) }],
  ["f", "Have the same fill the window, or stop doing so", { f: () => focusedView().widen() }],
  ["t", "Light or dark", { t: switchScheme }],
  ["?", "This list", { "?": () => byId("keys").showModal() }],
];

// ownsKey reports whether the control that has the focus needs a key for itself.
function ownsKey({ target, key }) {
  const moves = /^(Arrow|Home|End)/.test(key);
  return byId("keys").open || target.id === "find" || (target.id === "frame" && moves) ||
    (target.tagName === "SELECT" && /^(ArrowUp|ArrowDown| )$/.test(key)) || (target.tagName === "BUTTON" && key === " ");
}

function onKey(event) {
  const action = keys.find(([, , actions]) => Object.hasOwn(actions, event.key))?.[2][event.key];
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (!action || isShortcut || ownsKey(event)) return;
  event.preventDefault();
  action();
}

function start() {
  const on = (id, type, listener) => byId(id).addEventListener(type, listener);
  fill(byId("keys").querySelector("table"), {}, keys.map(([names, meaning]) => html("tr", {}, cell(html("code", {}, names)), cell(meaning))));
  on("scheme", "click", switchScheme);
  on("show-keys", "click", () => byId("keys").showModal());
  drawCycles();
  if (summaries.length === 0) {
    document.body.classList.add("unmapped");
    return;
  }
  replace("block", byCost.map((b) => html("option", { value: b.index }, `${percent(b.total, data.report.cycles.total)} ${b.kind} ${b.name}: ` +
    `${b.isLoop ? `II ${b.ii}, ${count(b.iterations, "iteration")} in` : `${count(b.ii, "cycle")},`} ${count(b.runs, "run")}`)));
  on("block", "change", () => showBlock(Number(byId("block").value)));
  on("stage", "change", showStage);
  on("heat", "change", () => showHeat(byId("heat").value));
  on("speed", "change", () => state.timer && play());
  on("frame", "input", () => goTo(Number(byId("frame").value)));
  on("back", "click", () => goTo(state.frame - 1));
  on("forward", "click", () => goTo(state.frame + 1));
  on("play", "click", playOrPause);
  on("find", "keydown", ({ key, target }) => {
    if (key === "Enter") find(target.value);
    else if (key === "Escape") byId("graph").focus();
  });
  document.addEventListener("keydown", onKey);
  showBlock((byCost.find((block) => block.isLoop) ?? byCost[0]).index);
}

start();
