// The state, controls and keys that both kinds of page have. Each kind defines panes, showBlock, showFrame, stepOp, focusedView,
// noSelection and lineSelection, and then calls start.

const state = { block: null, frame: 0, selection: null, timer: null };

const on = (id, type, listener) => byId(id).addEventListener(type, listener);

// resetPlayer readies the controls for the frames of state.block.
function resetPlayer(blockIndex, coverage) {
  const { frames } = state.block;
  pause();
  byId("block").value = blockIndex;
  byId("frame").max = Math.max(0, frames.length - 1);
  for (const id of ["back", "play", "forward", "frame"]) byId(id).disabled = frames.length === 0;
  setText(byId("coverage"), coverage);
}

// moveTo makes the nearest frame that exists the current one, and returns its index.
function moveTo(index) {
  return (byId("frame").value = state.frame = Math.max(0, Math.min(index, state.block.frames.length - 1)));
}

function showPanes(now, heat) {
  const { selection } = state;
  for (const pane of Object.values(panes)) pane.showCycle(now, selection, heat);
  const panel = byId("selection"), focused = [...panel.querySelectorAll("button")].indexOf(document.activeElement);
  replace("selection", selection.describe(now));
  if (focused >= 0) (panel.querySelectorAll("button")[focused] ?? panel.querySelector("button"))?.focus();
}

function select(selection) {
  state.selection = selection;
  for (const pane of Object.values(panes)) pane.showSelection(selection);
  showFrame(state.frame);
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

// goToNext goes to the first of some frames that follows the current one, and round at the end.
function goToNext(frames) {
  if (frames.length) goTo(frames.find((frame) => frame > state.frame) ?? frames[0]);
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

function switchScheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const stepDown = (step) => (document.activeElement === byId("source") ? stepLine(step) : stepOp(step));
const eitherWay = (back, forth, act) => ({ [back]: () => act(-1), [forth]: () => act(1) });

// keysWith lists a page's own keys among the others. A frame is a "cycle" or an "instruction".
const keysWith = (frame, own) => [
  ["← →", `The previous or next ${frame}`, eitherWay("ArrowLeft", "ArrowRight", (step) => goTo(state.frame + step))],
  ["Home End", `The first or last ${frame}`, { Home: () => goTo(0), End: () => goTo(Infinity) }],
  ["Space", "Play or pause", { " ": playOrPause }],
  ["↑ ↓", "Select the previous or next operation; in the source, a line", eitherWay("ArrowUp", "ArrowDown", stepDown)],
  ...own,
  ["Esc", "Select nothing", { Escape: () => select(noSelection(state.block)) }],
  ["l L", "The next or previous loop or block, by cost", eitherWay("L", "l", (step) => stepMenu("block", step))],
  ["+ − 0", "Zoom or fit the array" + (data.code ? "" : ", or the graph if it has the focus"),
    { ...eitherWay("-", "+", (step) => focusedView().zoom(1.4 ** step)), 0: () => focusedView().fit() }],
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

function onKey(event, keys) {
  const action = keys.find(([, , actions]) => Object.hasOwn(actions, event.key))?.[2][event.key];
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (!action || isShortcut || ownsKey(event)) return;
  event.preventDefault();
  action();
}

function start(frame, ownKeys) {
  const keys = keysWith(frame, ownKeys);
  fill(byId("keys").querySelector("table"), {}, keys.map(([names, meaning]) => html("tr", {}, cell(html("code", {}, names)), cell(meaning))));
  on("scheme", "click", switchScheme);
  on("show-keys", "click", () => byId("keys").showModal());
  drawCycles();
  if (summaries.length === 0) {
    document.body.classList.add("unmapped");
    return;
  }
  replace("block", byCost.map((b) => html("option", { value: b.index }, `${percent(b.total, data.report.cycles.total)} ${b.kind} ${b.name}: ` +
    `${b.isLoop ? `II ${b.ii}, ${count(b.iterations, "iteration")} in` : `${count(b.ii, frame)},`} ${count(b.runs, "run")}`)));
  on("block", "change", () => showBlock(Number(byId("block").value)));
  on("speed", "change", () => state.timer && play());
  on("frame", "input", () => goTo(Number(byId("frame").value)));
  on("back", "click", () => goTo(state.frame - 1));
  on("forward", "click", () => goTo(state.frame + 1));
  on("play", "click", playOrPause);
  document.addEventListener("keydown", (event) => onKey(event, keys));
  showBlock((byCost.find((block) => block.isLoop) ?? byCost[0]).index);
}
