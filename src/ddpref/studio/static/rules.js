// The rules, each with its result, and the problem if they give no set.

import { button, fill, h, quiet } from "./dom.js";
import { ruleForm } from "./rule-form.js";
import { act, follow, state } from "./state.js";

export function rulesCard() {
  const [list, trouble, form] = [h("ul", { class: "lines rules" }), h("div"), ruleForm()];

  function line({ rule, words, result, met, wish, remark }, index) {
    const named = (verb) => ({ "aria-label": `${verb} ${words}`, "data-key": `${verb} ${words}` });
    const failing = !met || state.view.problem?.rules.includes(index);
    return h(
      "li",
      { class: failing && "failing" },
      h(
        "span",
        {},
        words,
        wish && h("i", { class: "hint" }, ` ${wish}`),
        remark && h("small", {}, remark),
      ),
      h("b", { class: "result" }, result),
      quiet("Edit", () => form.edit(rule), named("Edit")),
      quiet("Remove", () => act("rule", { old: rule, new: null }), named("Remove")),
    );
  }

  follow(
    (view) => [view.rules, view.problem],
    ({ rules, problem }) => {
      fill(list, rules.map(line));
      fill(trouble, problem && problemBox(problem));
      if (problem) trouble.scrollIntoView({ block: "nearest" });
    },
  );
  const body = h("div", {}, list, trouble, form.node);
  return h("section", { class: "card titled ruling" }, h("h2", {}, "Rules"), body);
}

export function problemBox({ message, remedies }) {
  const remedy = (words) => button(words, () => act("remedy", { words }));
  return h(
    "div",
    { class: "problem", role: "alert" },
    h("p", {}, message),
    remedies.length > 0 &&
      h("div", { class: "actions" }, h("b", {}, "Any one of these helps:"), remedies.map(remedy)),
  );
}
