// A form for one rule, new or edited, that reads as a sentence.

import { ask } from "./api.js";
import { fill, form, h, option, options, quiet, select } from "./dom.js";
import { SCALED, columns, kindOf } from "./items.js";
import { act, follow, state } from "./state.js";

/** A number if it is written as one; ids such as 007, shares and durations stay text. */
const typed = ({ value }) =>
  /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(value.trim()) ? Number(value) : value.trim();

const input = (name, size) =>
  h("input", { "aria-label": name, placeholder: name.toLowerCase(), size, required: true });

export function ruleForm() {
  let edited = null;
  let onlyAmounts = false; // the rest of the edited rule is more than the form can say
  const numbers = columns().filter(
    ({ kind, feature }) => feature && ["number", "duration"].includes(kind),
  );
  const { naming } = state.pool;
  const usual = naming.length > 1 ? { max: 1, per: naming.at(-1) } : { max: 1, where: {} };
  const bound = select("Bound", options(["At most", "At least", "Exactly", "From", "All or none"]));
  const [amount, upTo] = [input("Amount", 6), input("To amount", 6)];
  const measure = select(
    "Of what",
    option("", "items"),
    numbers.map(({ name }) => option(`sum ${name}`, `${name} in total`)),
    numbers.map(({ name }) => option(`mean ${name}`, `${name} on average`)),
  );
  const scope = select("Scope", options(["per", "where", "in the set"]));
  const column = select("Column", options(columns().map(({ name }) => name)));
  column.options[
    Math.max(
      columns().findIndex((one) => one.feature),
      0,
    )
  ].defaultSelected = true;
  const test = select("Test", options(["is", "is not", "contains"]));
  const [value, from, to] = [input("Value", 14), input("From", 8), input("To", 8)];
  const known = h("datalist", { id: "known-values" });
  const across = select("Sets", options(["in each set", "in all sets together"]));
  const [submit, cancel] = [h("button"), quiet("Cancel", () => edit(null))];
  const worded = (...parts) => h("span", {}, parts);
  const [range, between] = [worded("to ", upTo), worded("is between ", from, " and ", to)];
  value.setAttribute("list", known.id);

  function rule() {
    const [key, name] = measure.value.split(/ (.*)/s);
    const amounts = {
      min: bound.value === "At most" ? undefined : typed(amount),
      max: bound.value === "At least" ? undefined : typed(bound.value === "From" ? upTo : amount),
    };
    if (onlyAmounts) return { ...edited, ...amounts };
    if (bound.value === "All or none") return { per: column.value, whole: true };
    const tests = {
      is: value.value,
      "is not": { not: value.value },
      contains: { contains: value.value },
    };
    const condition = between.hidden ? tests[test.value] : { between: [typed(from), typed(to)] };
    return {
      ...amounts,
      ...(key && { [key]: name }),
      per: scope.value === "per" ? column.value : undefined,
      where: scope.value === "where" ? { [column.value]: condition } : undefined,
      across: across.selectedIndex > 0 || undefined,
      weight: edited?.weight,
    };
  }

  /** Start from this rule, or from a usual one. */
  function edit(given) {
    edited = given;
    node.reset();
    const start = given ?? usual;
    const { min, max, per, where, whole } = start;
    const [[name, condition] = []] = Object.entries(where ?? {});
    const key = ["sum", "mean"].find((one) => start[one]);
    const bounds = min == null ? "At most" : max == null ? "At least" : "From";
    bound.value = whole ? "All or none" : min === max && min != null ? "Exactly" : bounds;
    [amount.value, upTo.value] = [min ?? max ?? 1, max ?? ""];
    measure.value = key ? `${key} ${start[key]}` : "";
    scope.value = per ? "per" : where ? "where" : "in the set";
    column.value = per ?? name ?? column.value;
    test.value = condition?.contains ? "contains" : condition?.not ? "is not" : "is";
    value.value =
      condition?.contains ?? condition?.not ?? (condition?.between ? "" : condition) ?? "";
    [from.value, to.value] = condition?.between ?? ["", ""];
    across.selectedIndex = start.across ? 1 : 0;
    onlyAmounts = false;
    arrange();
    onlyAmounts = Boolean(given) && spelling(rule()) !== spelling(given);
    arrange();
    submit.textContent = given ? "Save rule" : "Add rule";
    if (given) amount.focus();
  }

  function arrange() {
    const whole = bound.value === "All or none";
    if (whole) scope.value = "per";
    const free = !onlyAmounts;
    const where = free && scope.value === "where";
    const scaled = SCALED.includes(kindOf(column.value));
    const shown = [
      [[amount], !whole],
      [[range, upTo], bound.value === "From"],
      [[measure], free && !whole],
      [[scope], free],
      [[column], free && scope.value !== "in the set"],
      [[test, value], where && !scaled],
      [[between, from, to], where && scaled],
      [[across], free && !whole && state.view.count > 1],
      [[cancel], Boolean(edited)],
    ];
    for (const [parts, on] of shown) for (const part of parts) part.hidden = part.disabled = !on;
  }

  async function send() {
    await act("rule", { old: edited, new: rule() });
    if (edited) edit(null);
  }

  const parts = [bound, amount, range, measure, scope, column, test, value, between, across];
  const node = form(send, parts, known, submit, cancel);
  measure.addEventListener("change", () => {
    if (measure.value && scope.value === "per") scope.value = "in the set";
  });
  value.addEventListener("focus", async () =>
    fill(known, options(await ask("values", { column: column.value }))),
  );
  node.addEventListener("change", arrange);
  edit(null);
  follow((view) => view.count, arrange);
  return { node, edit };
}

/** The same for the same rule, whatever the order of its keys. */
const spelling = (rule) =>
  JSON.stringify(
    Object.entries(rule)
      .filter(([, value]) => value !== undefined)
      .sort(),
  );
