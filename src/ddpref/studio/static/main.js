// Starting the page, and moving between its views.

import { ask } from "./api.js";
import { compareView } from "./compare.js";
import { count, fill, toast } from "./dom.js";
import { exportDialog } from "./export.js";
import { canRedo, canUndo, features, go, on, redo, start, state, undo } from "./state.js";
import { steerView } from "./steer.js";
import { relearn, teachView } from "./teach.js";

const byId = (id) => document.getElementById(id);

addEventListener("unhandledrejection", (event) => toast(event.reason.message, true));

const { pool, steering, taught } = await ask("start");
start(pool, steering);
document.title = `${pool.name} · ddpref studio`;
byId("pool-name").textContent = pool.name;
byId("pool-size").textContent = count(pool.size, "item");

const views = new Map([
  ["#teach", teachView()],
  ["#steer", steerView()],
  ["#compare", compareView()],
]);
const home = features().size ? "#steer" : "#teach";
fill(
  document.querySelector("main"),
  [...views.values()].map((view) => view.node),
);

function route() {
  const current = views.has(location.hash) ? location.hash : home;
  for (const [hash, view] of views) {
    view.node.hidden = hash !== current;
    document.querySelector(`nav a[href="${hash}"]`).ariaCurrent = hash === current ? "page" : null;
  }
  views.get(current).enter?.();
}

addEventListener("hashchange", route);
byId("undo").addEventListener("click", undo);
byId("redo").addEventListener("click", redo);
byId("export").addEventListener("click", exportDialog);
addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=range], [type=checkbox])");
  if (typing || document.querySelector("dialog")) return;
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  (event.shiftKey ? redo : undo)();
});
on("steering", () => {
  byId("undo").disabled = !canUndo();
  byId("redo").disabled = !canRedo();
});
on("set", () => (byId("export").disabled = !state.set || Boolean(state.problem)));

route();
go(state.steering);
if (taught && !features().size) await relearn();
