// The server holds the state. The page sends it actions, in order, and draws the view that returns.

import { ask, waiting } from "./api.js";
import { button, fill, h } from "./dom.js";

const ONE_GESTURE = 800; // milliseconds between two moves
const otherTabs = new BroadcastChannel("ddpref");
const followers = [];
const queue = []; // the first is on its way
let lastMove = {};

export const state = { pool: await ask("pool"), view: await ask("view").catch(rescue) };

/** A state that cannot be shown would come back at every start, so there has to be a way out. */
function rescue(fault) {
  const back = () => ask("undo").finally(() => location.reload());
  const box = h("p", { class: "problem" }, fault.message, " ", button("Undo the last step", back));
  fill(document.querySelector("main"), box);
  throw fault;
}

/** Draw now, and again whenever the part of the view that `pick` returns has changed. */
export function follow(pick, draw, waits = false) {
  followers.push({ pick, draw, waits, drawn: JSON.stringify(pick(state.view)) });
  draw(state.view);
}

/** As `follow`, but not while actions are waiting, when it would move a control back. */
export const followWhenIdle = (pick, draw) => follow(pick, draw, true);

export function act(name, body = {}) {
  const last = queue.length > 1 && queue.at(-1);
  if (last && body.gesture && body.gesture === last.body.gesture) {
    last.body = body;
    return last.done;
  }
  const action = { name, body };
  const turn = Promise.allSettled([queue.at(-1)?.done]);
  action.done = waiting(() => turn.then(() => send(action)));
  queue.push(action);
  return action.done;
}

/** An action of a control that moves in steps. Quick moves are sent and undone together. */
export function move(control, name, body) {
  const at = performance.now();
  const goesOn = control === lastMove.control && at - lastMove.at < ONE_GESTURE;
  lastMove = { control, at, gesture: goesOn ? lastMove.gesture : crypto.randomUUID() };
  return act(name, { ...body, gesture: lastMove.gesture });
}

async function send({ name, body }) {
  try {
    state.view = await ask(name, body);
    if (name !== "view") otherTabs.postMessage(name);
  } catch (refusal) {
    for (const one of followers) if (one.waits) one.drawn = null; // controls go back
    throw refusal;
  } finally {
    queue.shift();
    redraw();
  }
}

function redraw() {
  for (const one of followers) {
    if (one.waits && queue.length) continue;
    const shown = JSON.stringify(one.pick(state.view));
    if (shown !== one.drawn) one.draw(state.view);
    one.drawn = shown;
  }
}

const refresh = () => queue.length > 1 || act("view");
otherTabs.addEventListener("message", refresh);
addEventListener("focus", refresh); // another program may have changed the files
