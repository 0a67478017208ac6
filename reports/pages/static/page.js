// Draws the charts that reports/charts.py describes, unpacks tasks as they are opened, and filters the list of tasks.
"use strict";

const FONT_SIZE = 12, FONT = getComputedStyle(document.body).fontFamily, LINE = 14, KEY_GAP = 5;
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `${FONT_SIZE}px ${FONT}` });
const widest = (texts) => d3.max(texts, (text) => ruler.measureText(text).width);

// Names may differ anywhere, so none is ever cut. A line breaks at a space, else at punctuation, else at any letter.
function wrapped(text, room) {
  let pieces = [text];
  for (const gap of [/(?<= )/, /(?<=[/_:,=-])/, /(?:)/u]) {
    pieces = pieces.flatMap((piece) => (widest([piece]) > room ? piece.split(gap) : piece));
  }
  const lines = [pieces.shift()];
  for (const piece of pieces) lines.push(widest([lines.at(-1) + piece]) > room ? piece : lines.pop() + piece);
  return lines;
}

// The legend is part of the picture, so that a saved chart stands alone.
function legendOf(keys, width) {
  const legend = d3.create("svg:g").attr("text-anchor", "start").attr("aria-label", "legend");
  let x = 0, y = 0, height = 0;
  for (const { name, colour, shape } of keys) {
    const lines = wrapped(name, width - 24), room = lines.length > 1 ? width : widest(lines) + 32;
    if (x && x + room - 12 > width) [x, y] = [0, height];
    const key = legend.append("g").attr("transform", `translate(${x},${y + 8})`);
    const outline = { box: "M3,-4h9v9h-9z", line: "M1,0h14", dashes: "M1,0h5m4,0h5" }[shape] ?? "M4,0a4,4 0 1,0 8,0a4,4 0 1,0 -8,0";
    key.append("path").attr("d", outline).attr("stroke", colour).attr("stroke-width", 2).attr("fill", shape === "ring" ? "none" : colour);
    key.append("text").selectAll().data(lines).join("tspan").attr("x", 20).attr("y", (_, at) => 4 + LINE * at).text(String);
    [x, height] = [x + room, y + LINE * lines.length + KEY_GAP];
  }
  return { node: legend.node(), height };
}

// Rows and columns come by number, so that two may share a name.
const bands = (names) => ({ type: "band", domain: d3.range(names.length), round: false, tickSize: 0 });

// Names stand to the left of their rows if that leaves the marks enough room, and otherwise above them.
function nameRows(options, names, needed, visible) {
  const { height: row, padding } = options, beside = widest(names) + 14 <= Math.min(visible - needed, 0.5 * visible);
  const lines = names.map((name) => wrapped(name, visible - 4)), above = beside ? 0 : LINE * d3.max(lines, (each) => each.length) + 4;
  const paddingInner = (above + padding * row) / (above + row);
  options.y = { ...bands(names), label: null, paddingInner, paddingOuter: paddingInner / 2, tickFormat: (at) => names[at] };
  options.marginLeft = beside ? widest(names) + 14 : options.x.grid ? 18 : 0;
  options.marginTop += above / 2;
  options.height = (above + row) * names.length;
  if (beside) return;
  options.y.axis = null;
  options.marks.unshift(Plot.ruleY(options.x.grid ? options.y.domain.slice(0, -1) : [], { dy: row / 2, stroke: "var(--rule)", insetLeft: -options.marginLeft }));
  options.marks.push(Plot.text(options.y.domain, {
    y: (at) => at, text: (at) => lines[at].join("\n"), lineHeight: LINE / FONT_SIZE,
    frameAnchor: "left", lineAnchor: "bottom", dx: 1 - options.marginLeft, dy: -(1 - padding) * row / 2 - 5,
    fill: "currentColor", stroke: "var(--paper)",
  }));
}

// Names wrap under wide columns, and stand upright under narrow ones.
function nameColumns(options, names) {
  const room = (options.width - options.marginLeft) / names.length - 8, upright = room < Math.min(widest(names), 90);
  const lines = names.map((name) => (upright ? [name] : wrapped(name, room)));
  options.x = { ...options.x, ...bands(names), ticks: undefined, tickFormat: (at) => lines[at].join("\n"), tickRotate: upright ? -90 : 0 };
  options.marginBottom += upright ? widest(names) - LINE : LINE * (d3.max(lines, (each) => each.length) - 1);
}

function plotOf({ plot, marks, legend: keys, rows, columns }, visible) {
  const needed = columns ? 40 * columns.length : 190, width = Math.max(visible, needed), legend = legendOf(keys, visible);
  const options = {
    marginLeft: 54, marginRight: columns ? 0 : 18, marginBottom: 42, ...plot, width,
    marginTop: legend.height + (rows ? 6 : plot.y.label ? 32 : 12),
    x: { labelAnchor: "center", labelArrow: false, ...plot.x },
    y: { labelArrow: false, tickSpacing: 45, ...plot.y },
    color: { type: "identity" },
    opacity: { type: "identity" },
    style: { fontSize: `${FONT_SIZE}px`, fontFamily: FONT, maxWidth: "none", display: "block" },
    marks: marks.map(({ kind, size, options }) => Plot[kind](d3.range(size), kind === "tip" ? Plot.pointer(options) : options)),
  };
  if (rows) nameRows(options, rows, needed, visible);
  if (columns) nameColumns(options, columns);
  const across = width - options.marginLeft - options.marginRight, label = wrapped(plot.x.label ?? "", across + 2 * options.marginRight);
  if (!columns) options.x.ticks ??= Math.min(Math.max(across / 85, 3), 8);
  options.marginBottom += FONT_SIZE * (label.length - 1);
  Object.assign(options.x, { label: label.join("\n"), labelOffset: options.marginBottom - 5 });
  options.height += rows ? options.marginTop + options.marginBottom : legend.height;
  const svg = Plot.plot(options);
  svg.querySelector('[aria-label="y-axis label"]')?.setAttribute("transform", `translate(${3 - options.marginLeft},-27)`);
  svg.style.setProperty("--plot-background", "var(--paper)");
  svg.append(legend.node);
  return svg;
}

function draw(chart) {
  const width = chart.clientWidth;
  if (!width || width === chart.drawnAt) return;
  if (!chart.drawnAt) {
    const button = d3.select(chart.parentNode).append("button").attr("type", "button").text("SVG");
    button.attr("aria-label", `Save as SVG: ${chart.dataset.title}`).on("click", () => save(chart));
  }
  chart.drawnAt = width;
  const svg = plotOf(JSON.parse(chart.dataset.chart), width);
  d3.select(svg).attr("role", "img").attr("aria-label", chart.dataset.title);
  chart.replaceChildren(svg);
}

// A file has no style sheet and may be printed, so each colour is written out as it looks in the light scheme.
function standalone(chart) {
  document.documentElement.style.colorScheme = "light";
  const svg = chart.firstChild, copy = svg.cloneNode(true);
  d3.select(copy).attr("color", getComputedStyle(svg).color).insert("rect", "*").attr("width", "100%").attr("height", "100%").attr("fill", "#fff");
  const painted = (root) => root.querySelectorAll("[fill^='var('], [stroke^='var(']");
  for (const [shown, saved] of d3.zip(painted(svg), painted(copy))) {
    for (const paint of ["fill", "stroke"]) {
      if (saved.getAttribute(paint)?.startsWith("var(")) saved.setAttribute(paint, getComputedStyle(shown)[paint]);
    }
  }
  copy.style.removeProperty("--plot-background");
  document.documentElement.style.colorScheme = "";
  return new XMLSerializer().serializeToString(copy);
}

function save(chart) {
  const href = URL.createObjectURL(new Blob([standalone(chart)], { type: "image/svg+xml" }));
  const download = `${chart.dataset.title.toLowerCase().match(/\w+/g).join("-")}.svg`;
  Object.assign(document.createElement("a"), { href, download }).click();
}

// A chart is drawn when it first has a width, so those in closed tasks cost nothing.
const sizes = new ResizeObserver((changes) => requestAnimationFrame(() => changes.forEach(({ target }) => draw(target))));
const watchCharts = (root) => root.querySelectorAll(".chart").forEach((chart) => sizes.observe(chart));

async function unpack(body) {
  const bytes = Uint8Array.from(atob(body.dataset.packed), (letter) => letter.charCodeAt(0));
  delete body.dataset.packed;
  body.innerHTML = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  watchCharts(body);
}

document.addEventListener("toggle", ({ target }) => {
  if (target.open && target.checkVisibility()) {
    target.querySelectorAll(":scope > [data-packed], :scope .task[open] > [data-packed]").forEach(unpack);
  }
}, true);

// A label's word matches that label alone: "late" must not find "escalated", or a task called "Translate".
document.addEventListener("input", ({ target }) => {
  if (!target.closest(".filter")) return;
  const plain = (text) => text.toLowerCase().replaceAll(",", ""), labels = Array.from(target.list.options, (each) => each.value);
  const wanted = plain(target.value).split(/\s+/), tasks = [...target.closest(".tasks").querySelectorAll(".task")];
  for (const task of tasks) {
    const summary = task.firstElementChild, text = plain(summary.textContent);
    const own = Array.from(summary.querySelectorAll(".chip"), (chip) => chip.textContent);
    task.hidden = !wanted.every((word) => (labels.includes(word) ? own : text).includes(word));
  }
  target.nextElementSibling.value = target.value && `${d3.sum(tasks, (task) => !task.hidden)} of ${tasks.length}`;
});

watchCharts(document);
