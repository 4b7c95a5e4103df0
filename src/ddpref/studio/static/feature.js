// One feature's card: its quality, diversity and weight.

import { ask } from "./api.js";
import { curveEditor } from "./curve.js";
import { bar, button, fill, h, options, slider } from "./dom.js";
import { folded } from "./items.js";
import { changeFeature, features, state } from "./state.js";

/** An edit, with the feature's own alpha set halfway if it would have all but muted that edit. */
function heard(name, key, value) {
  const { alpha } = features().get(name);
  const muted = (key === "quality" && alpha > 0.9) || (key === "diversity" && alpha < 0.1);
  return muted && value != null ? { [key]: value, alpha: 0.5 } : { [key]: value };
}

export function featureCard(name, open) {
  const feature = () => features().get(name);
  const edit = (key) => (value) => changeFeature(name, heard(name, key, value), key);
  const control = (text, key, more) =>
    slider(text, edit(key), { name: `${text} of ${name}`, ...more });
  const diversity = control("Diversity", "diversity", { ends: ["alike", "varied"] });
  const weight = control("Weight", "weight", { max: 3, step: 0.05 });
  const alpha = control("Own alpha", "alpha", { ends: ["quality counts", "diversity counts"] });
  const achieved = h("i", { class: "achieved" });
  diversity.track.append(achieved);
  const anyDiversity = button(
    "Any diversity",
    () => changeFeature(name, { diversity: undefined }),
    { class: "quiet" },
  );
  const remove = button("Remove", () => changeFeature(name, null), {
    class: "quiet",
    "aria-label": `Remove ${name}`,
  });
  const [sentence, share, quality] = [
    h("span", { class: "sentence" }),
    bar(0),
    h("div", { class: "quality" }),
  ];
  const node = h(
    "details",
    { class: "card feature", open, "data-feature": name },
    h("summary", {}, h("h3", {}, name), share, sentence),
    quality,
    diversity.node,
    weight.node,
    alpha.node,
    h("div", { class: "actions" }, anyDiversity, remove),
  );
  let editor = null;

  function followSteering() {
    const own = feature();
    const most = Math.max(...[...features().values()].map((one) => one.weight ?? 1));
    share.style.setProperty("--share", (own.weight ?? 1) / (most || 1));
    diversity.set(own.diversity);
    weight.set(own.weight ?? 1);
    alpha.set(own.alpha);
    alpha.node.hidden = own.alpha == null;
    anyDiversity.hidden = own.diversity == null;
    diversity.node.hidden = Boolean(own.quality?.all ?? own.quality?.any);
  }

  function followView() {
    const view = state.views.get(name);
    if (!view) return;
    sentence.textContent = view.sentence;
    const make = view.curve
      ? scaleEditor
      : view.values
        ? valuesEditor
        : view.kind === "text"
          ? queryEditor
          : null;
    if (make !== editor?.make) {
      editor = make && { make, ...make(name, edit("quality")) };
      fill(quality, editor?.node);
    }
    editor?.show(view, feature().quality);
    followSet();
  }

  function followSet() {
    const found = state.set?.features.find((one) => one.name === name);
    achieved.hidden = !found || feature().diversity == null;
    if (!found) return;
    achieved.style.setProperty("--share", found.diversity);
    achieved.title = `This set: ${found.diversity.toFixed(2)}`;
    editor?.mark?.(found.picks);
  }

  followView();
  return { node, followSteering, followView, followSet };
}

function scaleEditor(name, onchange) {
  const curve = curveEditor(name, (points) => onchange({ points }));
  const presets = h("div", { class: "segments small" });
  function show(view, quality) {
    const handles = view.curve.points.filter((point) => point.label != null);
    const peak = [handles[0], handles[handles.length >> 1], handles.at(-1)];
    const middle = { points: peak.map((point, i) => [point.value, i % 2]) };
    const [low, high] = { date: ["Earlier", "Later"], duration: ["Shorter", "Longer"] }[
      view.kind
    ] ?? ["Low", "High"];
    const ends =
      view.kind === "cyclic"
        ? []
        : [
            [low, "low"],
            ["Middle", middle],
            [high, "high"],
          ];
    const preset = ([text, shape]) => {
      const pressed = String(JSON.stringify(shape) === JSON.stringify(quality));
      return button(text, () => changeFeature(name, heard(name, "quality", shape)), {
        "aria-pressed": pressed,
        "data-key": text,
      });
    };
    fill(presets, [["Any", undefined], ...ends].map(preset));
    curve.show(view.curve);
  }
  return { node: [presets, curve.node], show, mark: curve.mark };
}

function valuesEditor(name, onchange) {
  const rows = new Map(); // by folded value; they keep their places, so none moves under the pointer
  const [list, known] = [h("div", { class: "values" }), h("datalist", { id: crypto.randomUUID() })];
  const other = row(null, "Any other");
  const more = h("input", {
    placeholder: "Favour another value…",
    "aria-label": `Favour a value of ${name}`,
    list: known.id,
  });
  let view = null;
  more.addEventListener(
    "focus",
    async () => fill(known, options(await ask("values", { column: name }))),
    { once: true },
  );
  more.addEventListener("change", () => {
    if (!more.value.trim()) return;
    rowOf(more.value).node.scrollIntoView({ block: "nearest" });
    set(more.value.trim(), 1);
    more.value = "";
  });

  /** With no quality yet, all values start halfway, so that one can be raised or lowered. */
  function stated() {
    const { quality } = features().get(name);
    if (quality?.values) return quality;
    const rated = view.values.filter((one) => one.quality != null);
    return {
      values: Object.fromEntries(rated.map((one) => [one.value, one.quality])),
      otherwise: 0.5,
    };
  }

  function set(value, quality) {
    const shape = stated();
    const rest = Object.entries(shape.values).filter(
      ([key]) => value === null || folded(key) !== folded(value),
    );
    onchange(
      value === null
        ? { ...shape, otherwise: quality }
        : { ...shape, values: Object.fromEntries([...rest, [value, quality]]) },
    );
    draw();
  }

  function row(value, text) {
    const control = slider(text, (quality) => set(value, quality), {
      name: `Quality of ${name} ${text}`,
      step: 0.05,
    });
    const picks = h("span", { class: "picks" });
    control.node.append(picks);
    return { ...control, picks };
  }

  function rowOf(value) {
    if (!rows.has(folded(value))) {
      rows.set(folded(value), row(value, value));
      list.append(rows.get(folded(value)).node);
    }
    return rows.get(folded(value));
  }

  function draw() {
    const { values, otherwise = 0 } = stated();
    const qualities = new Map(
      Object.entries(values).map(([value, quality]) => [folded(value), quality]),
    );
    const asked = features().get(name).quality != null;
    for (const [key, control] of [...rows, [null, other]])
      control.set(asked ? (qualities.get(key) ?? otherwise) : null);
  }

  function show(given) {
    view = given;
    view.values.forEach(({ value }) => rowOf(value));
    more.hidden = other.node.hidden = view.complete;
    draw();
  }

  function mark(values) {
    const held = Map.groupBy(values, (value) => folded(String(value)));
    for (const [key, { picks }] of rows)
      picks.textContent = held.has(key) ? `×${held.get(key).length}` : "";
  }

  return { node: [list, h("div", { class: "values" }, other.node), more, known], show, mark };
}

function queryEditor(name, onchange) {
  const node = h("input", {
    placeholder: "Words to look for, then Enter",
    "aria-label": `Words to look for in ${name}`,
  });
  node.addEventListener("change", () =>
    onchange(node.value.trim() ? { query: node.value } : undefined),
  );
  const show = (_, quality) =>
    node === document.activeElement || (node.value = quality?.query ?? "");
  return { node, show };
}
