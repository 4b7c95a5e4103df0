// Starting the page, and moving between its views.

import { compareView } from "./compare.js";
import { count, fill, toast } from "./dom.js";
import { exportDialog } from "./export.js";
import { act, follow, state } from "./state.js";
import { steerView } from "./steer.js";
import { teachView } from "./teach.js";

const byId = (id) => document.getElementById(id);
const { pool } = state;

addEventListener("unhandledrejection", (event) => toast(event.reason.message));

document.title = `${pool.name} · ddpref studio`;
document.body.classList.toggle("images", pool.images);
byId("pool-name").textContent = pool.name;
byId("pool-size").textContent = count(pool.size, "item");

const views = new Map([
  ["#teach", teachView()],
  ["#steer", steerView()],
  ["#compare", compareView()],
]);
fill(
  document.querySelector("main"),
  [...views.values()].map((view) => view.node),
);

function route() {
  const home = state.view.sets.length && !pool.images ? "#steer" : "#teach";
  if (!views.has(location.hash)) history.replaceState(null, "", home);
  for (const [hash, view] of views) {
    view.node.hidden = hash !== location.hash;
    document.querySelector(`nav a[href="${hash}"]`).ariaCurrent = view.node.hidden ? null : "page";
  }
  views.get(location.hash).enter?.();
}

addEventListener("hashchange", route);
route();

for (const [id, verb] of Object.entries({ undo: "Undo", redo: "Redo" })) {
  byId(id).addEventListener("click", () => act(id));
  follow(
    (view) => view[id],
    (view) => {
      byId(id).disabled = !view[id];
      byId(id).textContent = byId(id).title = view[id] ? `${verb}: ${view[id]}` : verb;
    },
  );
}
addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=range], [type=checkbox])");
  if (typing || document.querySelector("dialog")) return;
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  act(event.shiftKey ? "redo" : "undo");
});

byId("export").addEventListener("click", exportDialog);
follow(
  (view) => view.sets.length,
  (view) => (byId("export").disabled = !view.sets.length),
);

// The second click of a double click would land on whatever the first has put in the button's place.
let pressed = false;
addEventListener(
  "click",
  (event) => {
    if (event.detail === 1) pressed = Boolean(event.target.closest("button:not([data-repeats])"));
    if (event.detail < 2 || !pressed) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
