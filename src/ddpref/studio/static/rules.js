// The rules: a list, and a form that reads as a sentence.

import { ask, coalesced } from "./api.js";
import { button, fill, h, options } from "./dom.js";
import { SCALED, columns } from "./items.js";
import { changePreference, on, state } from "./state.js";

const rules = () => state.steering.preference.rules ?? [];

/** A number if it is written as one; ids such as 007, shares and durations stay text. */
const typed = (text) =>
  /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(text.trim()) ? Number(text) : text.trim();

export function rulesCard() {
  const list = h("ul", { class: "rules" });
  let drawn;
  const draw = coalesced(async () => {
    if (drawn === state.steering.preference.rules) return;
    drawn = state.steering.preference.rules;
    const shown = rules();
    const line = (words, index) => {
      const remove = () =>
        changePreference({ rules: rules().filter((rule) => rule !== shown[index]) });
      const wish = shown[index].weight == null ? "" : ", if possible";
      return h(
        "li",
        {},
        h("span", {}, words, wish),
        button("Remove", remove, { class: "quiet", "aria-label": `Remove ${words}` }),
      );
    };
    fill(list, (await ask("rules", { rules: shown })).map(line));
  });
  on("steering", draw);
  return h(
    "section",
    { class: "card ruling" },
    h("h2", {}, "Rules"),
    h("div", {}, list, ruleForm()),
  );
}

function ruleForm() {
  const select = (name, ...choices) => h("select", { "aria-label": name }, choices);
  const input = (name, more) =>
    h("input", { "aria-label": name, placeholder: name.toLowerCase(), size: 9, ...more });
  const option = (value, text) => h("option", { value }, text);
  const summed = columns().filter(
    ({ kind, feature }) => feature && ["number", "duration"].includes(kind),
  );
  const bound = select("Bound", options(["At most", "At least", "Exactly"]));
  const amount = input("Amount", { value: 1, size: 5, required: true });
  const unit = select(
    "Of what",
    option("", "items"),
    summed.map(({ name }) => option(name, `${name} in total`)),
  );
  const scope = select(
    "Scope",
    option("per", "per"),
    option("where", "where"),
    option("", "in the set"),
  );
  const column = select("Column", options(columns().map(({ name }) => name)));
  column.value = state.pool.subtitle ?? column.value;
  const known = h("datalist", { id: "known-values" });
  const value = input("Value", { list: known.id, size: 14 });
  const [from, to] = [input("From"), input("To")];
  const [is, between] = [
    h("span", {}, "is ", value),
    h("span", {}, "is between ", from, " and ", to),
  ];
  const problem = h("p", { class: "problem", role: "alert" });
  const scaled = () => SCALED.includes(columns().find(({ name }) => name === column.value)?.kind);

  async function arrange() {
    column.hidden = !scope.value;
    value.required = !(is.hidden = scope.value !== "where" || scaled());
    from.required = to.required = !(between.hidden = scope.value !== "where" || !scaled());
    if (!is.hidden) fill(known, options(await ask("values", { column: column.value })));
  }

  async function add(event) {
    event.preventDefault();
    const number = typed(amount.value);
    const test = scaled() ? { between: [typed(from.value), typed(to.value)] } : value.value;
    const rule = {
      min: bound.value === "At most" ? undefined : number,
      max: bound.value === "At least" ? undefined : number,
      sum: unit.value || undefined,
      per: scope.value === "per" ? column.value : undefined,
      where: scope.value === "where" ? { [column.value]: test } : undefined,
    };
    problem.textContent = await ask("rules", { rules: [rule] }).then(
      () => "",
      (error) => error.message,
    );
    if (!problem.textContent) changePreference({ rules: [...rules(), rule] });
  }

  unit.addEventListener("change", () => {
    if (unit.value && scope.value === "per") scope.value = "";
  });
  [unit, scope, column].forEach((node) => node.addEventListener("change", arrange));
  arrange();
  const parts = [bound, amount, unit, scope, column, is, between, known];
  return h("form", { onsubmit: add }, parts, h("button", {}, "Add rule"), problem);
}
