// A quality curve over the pool's histogram. Its handles move by pointer or by arrow keys.

import { fill, h, svg } from "./dom.js";

const AXIS_ROOM = 44; // characters
const KEYS = { ArrowUp: 0.05, ArrowDown: -0.05, PageUp: 0.25, PageDown: -0.25, End: 1, Home: -1 };

/** `onchange` gets the whole curve as [value, quality] pairs, spelled as a preference spells them. */
export function curveEditor(name, onchange) {
  let plot = null; // a point's `at` runs from 0 to 1 across the plot; those with a label are handles
  let dragged = null;
  let buttons = [];
  const [bars, line, area] = ["bars", "line", "area"].map((part) => svg("path", { class: part }));
  const drawing = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    bars,
    area,
    line,
  );
  const [knobs, picks, axis] = ["knobs", "picks", "axis"].map((part) => h("div", { class: part }));
  const field = h("div", { class: "field" }, drawing, knobs);
  const handles = () => plot.points.filter((point) => point.label != null);

  field.addEventListener("pointerdown", (event) => {
    const box = field.getBoundingClientRect();
    const gaps = handles().map((point) =>
      Math.abs(point.at - (event.clientX - box.left) / box.width),
    );
    dragged = gaps.indexOf(Math.min(...gaps));
    field.setPointerCapture(event.pointerId);
    event.preventDefault();
    buttons[dragged].focus({ preventScroll: true });
    drag(event);
  });
  field.addEventListener("pointermove", drag);
  field.addEventListener("lostpointercapture", () => (dragged = null));

  function drag(event) {
    const box = field.getBoundingClientRect();
    if (dragged !== null) move(dragged, (box.bottom - event.clientY) / box.height);
  }

  /** The curve runs straight to the handles on either side, and keeps its detail beyond them. */
  function move(index, quality) {
    const all = handles();
    const [from, to] = [all[index - 1]?.at ?? -Infinity, all[index + 1]?.at ?? Infinity];
    all[index].quality = Math.round(Math.min(Math.max(quality, 0), 1) * 100) / 100;
    plot.points = plot.points.filter(
      (point) => point.label != null || point.at < from || point.at > to,
    );
    draw();
    onchange(plot.points.map((point) => [point.value, point.quality]));
  }

  function knob(_, index) {
    function onkeydown(event) {
      const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (across) buttons[index + across]?.focus();
      else if (event.key in KEYS) move(index, handles()[index].quality + KEYS[event.key]);
      else return;
      event.preventDefault();
    }
    const range = { "aria-valuemin": 0, "aria-valuemax": 1, "aria-orientation": "vertical" };
    return h("div", { role: "slider", tabindex: index ? -1 : 0, onkeydown, ...range });
  }

  function draw() {
    const path = plot.points
      .map(({ at, quality }) => `${at * 100},${100 - quality * 100}`)
      .join(" ");
    line.setAttribute("d", `M${path}`);
    area.setAttribute("d", `M0,100 ${path} 100,100`);
    handles().forEach(({ at, quality, label }, index) => {
      const node = buttons[index];
      Object.assign(node.style, { left: `${at * 100}%`, bottom: `${quality * 100}%` });
      Object.assign(node, {
        ariaLabel: `Liking for ${name} at ${label}`,
        ariaValueNow: quality.toFixed(2),
      });
      node.dataset.tip = `${label}: ${quality.toFixed(2)}`;
    });
  }

  function show(given) {
    if (dragged !== null) return;
    plot = structuredClone(given);
    if (buttons.length !== handles().length) fill(knobs, (buttons = handles().map(knob)));
    const edge = (i) => plot.edges[i] * 100;
    const column = (height, i) => `M${edge(i) + 0.2},100v${-height * 80}H${edge(i + 1) - 0.2}V100z`;
    bars.setAttribute("d", plot.bars.map(column).join(""));
    // Both ends are named, and as many handles between them as have room.
    const room = (Math.max(...handles().map(({ label }) => label.length)) + 2) / AXIS_ROOM;
    let free = 0;
    const ticks = handles().filter(({ at }) => {
      const fits = at === 0 || at === 1 || (at >= free && at <= 1 - 1.5 * room);
      if (fits) free = at + room * (at ? 1 : 1.5);
      return fits;
    });
    fill(
      axis,
      ticks.map(({ at, label }) => placed(h("span", {}, label), at)),
    );
    draw();
  }

  /** Mark where the set's items lie. */
  function mark(numbers) {
    fill(
      picks,
      numbers.map((number) => placed(h("i"), placeOf(number, plot.axis))),
    );
  }

  return { node: h("div", { class: "curve" }, field, picks, axis), show, mark };
}

/** `axis` holds [number, place] pairs, between which it is straight. */
function placeOf(number, axis) {
  const next = axis.findIndex(([end]) => number < end);
  if (next <= 0) return next < 0 ? 1 : 0;
  const [[low, from], [high, to]] = axis.slice(next - 1);
  return from + ((to - from) * (number - low)) / (high - low);
}

function placed(node, at) {
  node.style.left = `${at * 100}%`;
  return node;
}
