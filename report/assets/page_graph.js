// The graph's pane. A node is known by its name, which keeps its value through the passes.

class GraphPane {
  constructor() {
    this.view = new Viewport("graph");
  }

  // draw takes an index into the block's graphs, where 0 is the mapped one.
  draw(block, index) {
    const graph = block.graphs[index] ?? { nodes: [], edges: [] };
    const labels = graph.nodes.map((node) => (block.binds(node.name) ? "↻ " : "") + clip(node.label, 20));
    const widths = graph.nodes.map((node, i) => 12 + 7.3 * Math.max(labels[i].length, node.immediate ? 2 : 10));
    const layout = layOut(widths, graph.edges);
    Object.assign(this, { block, isMapped: index === 0 });
    this.nodes = graph.nodes.map((node, i) => this.drawNode(node, labels[i], widths[i], layout.nodes[i], layout.boxOf));
    this.edges = graph.edges.map((edge, i) => this.drawEdge(edge, i, layout.chains[i], widths));
    this.view.show([...this.edges, ...this.nodes], layout.box);
  }

  drawNode(node, label, width, { x, y, room }, boxOf) {
    const letters = Math.floor((width - 6) / 6.7), second = svg("text", { class: "second", y: 8 });
    const element = svg("g", { class: "node", transform: `translate(${x},${y})`, onclick: () => select(nodeSelection(this.block, node)) },
      svg("title", {}, `${node.name}: ${node.label}`),
      svg("rect", { x: -width / 2, y: -NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: node.immediate ? 14 : 4 }),
      svg("text", { y: node.immediate ? 0 : -7 }, label), node.immediate ? [] : second);
    element.classList.toggle("immediate", Boolean(node.immediate));
    element.classList.toggle("binds", this.block.binds(node.name));
    return { ...node, element, second, letters, box: boxOf({ x, y, room }) };
  }

  drawEdge([from, to, operand, distance], index, chain, widths) {
    const ends = [this.nodes[from], this.nodes[to]];
    const { path, before, tip, middle } = from === to ? ownCurve(chain[0], widths[from]) : curveThrough(chain, operand, distance);
    const isRoute = this.isMapped && operand !== ORDER;
    const onclick = () => select(isRoute ? routeSelection(this.block, index) : edgeSelection(this.block, ends, operand, distance));
    const element = wire(path, before, tip, { class: "wire", onclick },
      svg("title", {}, edgeText(ends, operand, distance)),
      distance > 1 ? svg("text", { class: "label", x: middle[0] + 3, y: middle[1] }, String(distance)) : []);
    element.classList.toggle("carried", distance > 0);
    element.classList.toggle("order", operand === ORDER);
    element.classList.toggle("binds", this.block.bindsEdge(ends[0].name, ends[1].name));
    return { element, ends, box: boxAround(chain.map(({ x, y, room }) => boxNear([x, y], room))), route: isRoute ? index : undefined };
  }

  showCycle(now) {
    for (const node of this.nodes) {
      const live = now.started.get(this.block.opNamed.get(node.name));
      node.element.classList.toggle("live", Boolean(live));
      setText(node.second, live ? "= " + brief(live.value, node.letters - 2) : clip(node.name, node.letters));
    }
  }

  showSelection(selection) {
    const isOn = (node) => selection.names.has(node.name) || (selection.line !== undefined && selection.line === node.line);
    for (const node of this.nodes) node.element.classList.toggle("on", isOn(node));
    for (const { element, ends, route } of this.edges) {
      element.classList.toggle("on", route === undefined ? selection.hasEdge(ends[0], ends[1]) : selection.routes.has(route));
    }
    const boxes = this.nodes.filter(isOn).map((node) => node.box);
    this.view.element.classList.toggle("selecting", boxes.length > 0);
    this.view.reveal(boxes);
  }
}

function edgeText([from, to], operand, distance) {
  const what = operand === ORDER ? "order only" : `operand ${operand}`;
  return `${from.name} → ${to.name}, ${what}` + (distance > 0 ? `, ${count(distance, "iteration")} later` : "");
}

function ownCurve({ x, y }, width) {
  const edge = x + width / 2;
  return { path: `M${edge},${y + 9}C${edge + 30},${y + 20} ${edge + 30},${y - 20} ${edge},${y - 9}`, before: [edge + 30, y - 20], tip: [edge, y - 9], middle: [edge + 22, y] };
}

// curveThrough leaves and enters nodes upright. Operands enter from left to right, and carried values keep to the right of all.
function curveThrough(chain, operand, distance) {
  const half = NODE_HEIGHT / 2, first = chain[0], last = chain.at(-1), down = Math.sign(last.y - first.y);
  const shift = distance > 0 ? 26 : operand === ORDER ? -24 : 14 * operand - 7;
  let [x, y] = [first.x + (distance > 0 ? shift : 0), first.y + (down || -1) * half];
  const tip = [last.x + shift, last.y - (down || 1) * half], start = [x, y];
  let path = `M${start}`;
  if (down === 0) return { path: `${path}C${x},${y - 30} ${tip[0]},${y - 30} ${tip}`, before: [tip[0], y - 30], tip, middle: [(x + tip[0]) / 2, y - 24] };
  const curveTo = (toX, toY) => {
    path += `C${x},${(y + toY) / 2} ${toX},${(y + toY) / 2} ${toX},${toY}`;
    [x, y] = [toX, toY];
  };
  for (const bend of chain.slice(1, -1)) {
    curveTo(bend.x, bend.y - down * half);
    path += `V${(y = bend.y + down * half)}`;
  }
  const middle = [(x + tip[0]) / 2, (y + tip[1]) / 2];
  curveTo(tip[0], tip[1] - down * 7);
  return { path: `${path}L${tip}`, before: [x, y], tip, middle };
}
