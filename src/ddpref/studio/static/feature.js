// One feature's card: which values are liked, how much they should vary, and how much that counts.

import { ask } from "./api.js";
import { curveEditor } from "./curve.js";
import { button, fill, h, options, percent, quiet, slider } from "./dom.js";
import { folded } from "./items.js";
import { act, move } from "./state.js";

export function featureCard(name, open) {
  let editor = null;

  const edit = (key) => (value, control) =>
    move(`${control ?? key} of ${name}`, "edit_feature", { name, keys: { [key]: value } });
  const control = (text, key, more) =>
    slider(text, edit(key), { name: `${text} of ${name}`, ...more });
  const diversity = control("Variety", "diversity", { ends: ["alike", "varied"] });
  const weight = control("Importance", "weight", { max: 3, step: 0.05 });
  const alpha = control("Balance", "alpha", { ends: ["liked values", "the right variety"] });
  const achieved = h("i", { class: "achieved" });
  diversity.track.append(achieved);
  const anyDiversity = quiet("Any variety", () => edit("diversity")(null, "any"));
  const action = (text, action) =>
    quiet(text, () => act(action, { name }), { "aria-label": `${text} ${name}` });
  const reset = action("Reset", "reset_feature");
  const sentence = h("span", { class: "sentence" });
  const share = h("span", { class: "hint", title: "How much it moves the picks" });
  const quality = h("div", { class: "quality" });
  const node = h(
    "details",
    { class: "card feature", open, "data-feature": name },
    h("summary", {}, h("h3", {}, name), share, sentence),
    quality,
    diversity.node,
    weight.node,
    alpha.node,
    h("div", { class: "actions" }, anyDiversity, reset, action("Remove", "remove_feature")),
  );

  function show(view, edited) {
    const { settings } = view;
    sentence.textContent = sentence.title = view.sentence;
    share.textContent = view.influence == null ? "" : percent(view.influence);
    diversity.set(settings.diversity);
    weight.set(settings.weight ?? 1);
    alpha.set(settings.alpha);
    alpha.node.hidden = settings.alpha == null;
    anyDiversity.hidden = settings.diversity == null;
    diversity.node.hidden = !view.varies;
    reset.hidden = !edited;
    achieved.hidden = view.achieved == null || settings.diversity == null;
    achieved.style.setProperty("--share", view.achieved);
    achieved.title = `This set: ${view.achieved?.toFixed(2)}`;
    const make = editorFor(view);
    if (make !== editor?.make) {
      editor = make && { make, ...make(name, edit("quality")) };
      fill(quality, editor?.node);
    }
    editor?.show(view, settings.quality);
    editor?.mark?.(view.picks);
  }

  return { node, show };
}

function editorFor({ curve, values, kind }) {
  if (curve) return scaleEditor;
  if (values) return valuesEditor;
  return kind === "text" ? queryEditor : null;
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
      const pressed = String(JSON.stringify(shape) === JSON.stringify(quality ?? null));
      return button(text, () => onchange(shape, text), {
        "aria-pressed": pressed,
        "data-key": text,
      });
    };
    fill(presets, [["Any", null], ...ends].map(preset));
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
  let quality = null; // as last set here, which the server may not have yet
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
    if (quality?.values) return quality;
    const rated = view.values.filter((one) => one.quality != null);
    return {
      values: Object.fromEntries(rated.map((one) => [one.value, one.quality])),
      otherwise: 0.5,
    };
  }

  function set(value, liking) {
    const shape = stated();
    const rest = Object.entries(shape.values).filter(
      ([key]) => value === null || folded(key) !== folded(value),
    );
    quality =
      value === null
        ? { ...shape, otherwise: liking }
        : { ...shape, values: Object.fromEntries([...rest, [value, liking]]) };
    onchange(quality, `value ${value}`);
    draw();
  }

  function row(value, text) {
    const control = slider(text, (liking) => set(value, liking), {
      name: `Liking for ${name} ${text}`,
      step: 0.05,
    });
    const picks = h("span", { class: "picks" });
    control.node.append(picks);
    return { ...control, picks };
  }

  function rowOf(value, text = value) {
    if (!rows.has(folded(value))) {
      rows.set(folded(value), row(value, text));
      list.append(rows.get(folded(value)).node);
    }
    return rows.get(folded(value));
  }

  function draw() {
    const { values, otherwise = 0 } = stated();
    const qualities = new Map(
      Object.entries(values).map(([value, liking]) => [folded(value), liking]),
    );
    for (const [key, control] of [...rows, [null, other]])
      control.set(quality != null ? (qualities.get(key) ?? otherwise) : null);
  }

  function show(...given) {
    [view, quality] = given;
    view.values.forEach(({ value, name }) => rowOf(value, name));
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
  node.addEventListener("change", () => onchange(node.value.trim() ? { query: node.value } : null));
  const show = (_, quality) =>
    node === document.activeElement || (node.value = quality?.query ?? "");
  return { node, show };
}
