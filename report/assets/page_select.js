// Selections. Each says what the three panes highlight, and describes itself in a cycle.

// selectionOf completes a selection from its operations and routes.
function selectionOf(block, ops, routes, describe, more = {}) {
  const pair = (from, to) => JSON.stringify([from.name, to.name]);
  const pairs = new Set(routes.map((i) => pair(block.ops[block.routes[i].from], block.ops[block.routes[i].to])));
  return {
    ops: new Set(ops),
    routes: new Set(routes),
    holdings: new Set(routes.flatMap((i) => block.routes[i].holdings)),
    names: new Set(ops.map((i) => block.ops[i].name)),
    lines: new Set(ops.map((i) => block.ops[i].line)),
    hasEdge: (from, to) => pairs.has(pair(from, to)),
    describe,
    ...more,
  };
}

const routeEnds = (block, i) => [block.ops[block.routes[i].from], block.ops[block.routes[i].to]];

function some(items, show) {
  const most = 48;
  return [items.slice(0, most).map(show), items.length > most ? `and ${grouped(items.length - most)} more` : []].flat();
}

const opButtons = (block, ops) => some(ops, (i) => html("button", { onclick: () => select(opSelection(block, i)) }, block.ops[i].name));
const routeButtons = (block, routes) =>
  some(routes, (i) => html("button", { onclick: () => select(routeSelection(block, i)) }, routeEnds(block, i).map((op) => op.name).join(" → ")));

// holdingTable gives the whole values, which the array may have shortened.
function holdingTable(block, holdings, now) {
  return html("table", {}, some(holdings, (i) => {
    const { kind, place, resource, cycle, producer, variable } = block.holdings[i], live = now.held.get(i), link = data.array.links[place];
    const where = kind === ON_LINK ? `link ${tileName(link.from)} → ${tileName(link.to)}` : kind === IN_UNIT ? `copied by ${resource}` : `register ${resource}`;
    return html("tr", {}, html("td", {}, `cycle ${cycle}`), html("td", {}, where),
      html("td", {}, live ? [html("code", {}, `${variable ?? block.ops[producer].name} = ${live.value}`), block.isLoop ? ` of iteration ${live.iteration}` : ""] : []));
  }));
}

const noSelection = (block) => selectionOf(block, [], [], () =>
  html("p", { class: "note" }, "Select a source line, an operation, an edge, a tile or a link to see it in all three panes. Drag to pan, and scroll to zoom."));

function lineSelection(block, line) {
  const ops = block.inOrder.filter((i) => block.ops[i].line === line);
  const routes = indices(block.routes, (route) => block.ops[route.to].line === line);
  return selectionOf(block, ops, routes, () => [title(`Line ${line}`, `: ${count(ops.length, "operation")} on the array, with the routes into them`), paragraph(opButtons(block, ops))],
    { line, lines: new Set([line]) });
}

function opSelection(block, index) {
  const op = block.ops[index], routes = indices(block.routes, (route) => route.from === index || route.to === index);
  return selectionOf(block, [index], routes, (now) => {
    const live = now.started.get(index);
    return [
      title(op.name, `: ${op.label} on ${op.unit}, in cycle ${op.cycle} of ${block.isLoop ? "an iteration" : "the block"}` + (op.line ? `, from line ${op.line}` : "")),
      paragraph(live ? [block.isLoop ? `Iteration ${live.iteration}: ` : "", html("code", {}, live.text), " "] : "It does not start in this cycle. ",
        html("button", { onclick: goToStart }, "Next start")),
      paragraph(routeButtons(block, routes)),
    ];
  }, { op: index, among: routes });
}

// routeSelection's among is the list through which the keys go on.
function routeSelection(block, index, among) {
  const { from, to, operand, distance, holdings } = block.routes[index];
  return selectionOf(block, [from, to], [index], (now) => [
    title(edgeText(routeEnds(block, index), operand, distance), " ", opButtons(block, [...new Set([from, to])])),
    holdings.length ? holdingTable(block, holdings, now) : paragraph("The value takes no link or register."),
  ], { op: from, route: index, among });
}

// nodeSelection takes a node of any pass's graph.
function nodeSelection(block, node) {
  if (block.opNamed.has(node.name)) return opSelection(block, block.opNamed.get(node.name));
  const fate = node.immediate ? "It is an immediate, which takes no unit." : "It is not on the array: a later step removes it, or another operation does its work.";
  return selectionOf(block, [], [], () => [title(node.name, `: ${node.label}`), paragraph(fate)],
    { names: new Set([node.name]), lines: new Set([node.line]), hasEdge: (from, to) => from.name === node.name || to.name === node.name });
}

// edgeSelection takes an edge of any pass's graph.
function edgeSelection(block, ends, operand, distance) {
  const [from, to] = ends.map((node) => block.opNamed.get(node.name));
  const route = block.routes.findIndex((r) => r.from === from && r.to === to && r.operand === operand);
  if (route >= 0) return routeSelection(block, route);
  return selectionOf(block, [from, to].filter((op) => op !== undefined), [], () => [title(edgeText(ends, operand, distance)), paragraph("No route carries this edge.")], {
    names: new Set(ends.map((node) => node.name)), lines: new Set(ends.map((node) => node.line)),
    hasEdge: (a, b) => a.name === ends[0].name && b.name === ends[1].name,
  });
}

const liveTable = (block, holdings, now) => holdingTable(block, holdings.filter((i) => now.held.has(i)), now);

function tileSelection(block, tile) {
  const ops = block.inOrder.filter((i) => block.ops[i].tile === tile), holdings = indices(block.holdings, (h) => h.kind !== ON_LINK && h.place === tile);
  return selectionOf(block, ops, [], (now) => [title(`Tile ${tileName(tile)}`, `: ${count(ops.length, "operation")}`), paragraph(opButtons(block, ops)), liveTable(block, holdings, now)]);
}

function linkSelection(block, link) {
  const holdings = indices(block.holdings, (h) => h.kind === ON_LINK && h.place === link), { from, to } = data.array.links[link];
  const routes = indices(block.routes, (route) => route.holdings.some((i) => holdings.includes(i)));
  if (routes.length === 1) return routeSelection(block, routes[0]);
  return selectionOf(block, routes.flatMap((i) => [block.routes[i].from, block.routes[i].to]), routes, (now) =>
    [title(`Link ${tileName(from)} → ${tileName(to)}`, `: ${count(routes.length, "route")}`), paragraph(routeButtons(block, routes)), liveTable(block, holdings, now)], { among: routes });
}

function groupSelection(block, name, ops, routes = []) {
  return selectionOf(block, ops, routes, () => [title(name, `: ${count(ops.length, "operation")}`), paragraph(opButtons(block, ops))]);
}

function recurrenceSelection(block, members) {
  const names = members.map((member) => member.name), next = new Map(names.map((name, i) => [name, names[(i + 1) % names.length]]));
  const hasEdge = (from, to) => next.get(from.name) === to.name;
  const ops = names.filter((name) => block.opNamed.has(name)).map((name) => block.opNamed.get(name));
  return { ...groupSelection(block, "The recurrence", ops, indices(block.routes, (_, i) => hasEdge(...routeEnds(block, i)))), hasEdge };
}
