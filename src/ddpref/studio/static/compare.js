// Compare: blind pairs of sets, rated on the paper's five-point scale.

import { ask, coalesced } from "./api.js";
import { bar, button, fill, h, heading, hint } from "./dom.js";
import { entries, itemList } from "./items.js";
import { act, follow } from "./state.js";

const ANSWERS = [
  "A is much better",
  "A is better",
  "No preference",
  "B is better",
  "B is much better",
];
const VERDICTS = ["yours much better", "yours better", "as good", "better", "much better"];
const READING = 300; // milliseconds, before which a key was meant for the last pair

export function compareView() {
  const node = h("div", { class: "compare", hidden: true });
  let shown = {};

  const draw = coalesced(async () => {
    if (node.hidden) return;
    if (!node.firstChild) fill(node, hint("Picking sets to compare with yours…"));
    const found = await ask("comparison");
    if (!found.ticket || found.ticket !== shown.ticket)
      fill(node, found.ticket ? pair(found) : found.results ? results(found) : invitation());
    shown = { ticket: found.ticket, since: performance.now() };
  });

  function rate(index) {
    if (shown.ticket) act("rate", { ticket: shown.ticket, answer: index / 2 });
  }

  function pair({ sets, done, total }) {
    const side = (items, i) =>
      h("section", { class: "card" }, h("h3", {}, `Set ${"AB"[i]}`), itemList(entries(items)));
    const answer = (text, i) =>
      button([h("kbd", {}, String(i + 1)), text], () => rate(i), {
        "data-key": text,
        "aria-label": text,
      });
    return [
      heading(
        "Which set do you like better?",
        h("span", { class: "hint" }, `Pair ${done + 1} of ${total}`),
        bar(done / total),
      ),
      hint(
        "One is a set that you saved. The other was picked by the studio from what your other " +
          "sets teach, or for its top items alone, or at random. At the end you see how each did.",
      ),
      h("div", { class: "pair" }, sets.map(side)),
      h("div", { class: "answers" }, ANSWERS.map(answer)),
    ];
  }

  addEventListener("keydown", (event) => {
    const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    const seen = !node.hidden && performance.now() - shown.since > READING;
    if (plain && seen && /^[1-5]$/.test(event.key) && !document.querySelector("dialog"))
      rate(event.key - 1);
  });
  follow((view) => [view.ratings, view.examples.map((one) => one.key)], draw);
  return { node, enter: draw };
}

const invitation = () =>
  h(
    "section",
    { class: "card notice" },
    h("h2", {}, "Has the studio learned your taste?"),
    h(
      "p",
      {},
      "Find out in a blind test. You rate pairs of sets: one is your own, and the other is the " +
        "studio’s pick, or the top items, or random.",
    ),
    h(
      "p",
      {},
      "It needs two saved sets whose items are in the pool, and five are better. ",
      h("a", { href: "#teach" }, "Teach some sets"),
      " first.",
    ),
  );

function results({ results: rivals, file }) {
  function result({ sentence, ratings }) {
    const tally = [...Map.groupBy(ratings, (rating) => VERDICTS[Math.round(rating * 2)])];
    return h(
      "li",
      {},
      h("p", {}, sentence),
      bar(ratings.filter((rating) => rating >= 1).length / ratings.length),
      hint(tally.map(([verdict, same]) => `${same.length} × ${verdict}`).join(" · ")),
    );
  }
  return h(
    "section",
    { class: "card notice" },
    heading(
      "How other sets did against your own",
      button("Start again", () => act("compare_again")),
    ),
    h("ul", { class: "results" }, rivals.map(result)),
    hint(`Each set that you teach adds up to three pairs. Your answers are kept in ${file}.`),
  );
}
