// This tab's steering, its history, and the set that follows from it.

import { ask, askWithNotes, coalesced } from "./api.js";

const STORED = `ddpref ${location.pathname}`;
const ONE_GESTURE = 800; // milliseconds
const events = new EventTarget();
const past = [];
const future = [];
let gesture = {};

export const state = {
  pool: null,
  steering: null, // never changed in place
  set: null, // the last one that was found
  problem: null, // why the steering gives no set
  views: new Map(), // each feature's sentence and plot
};

export const on = (name, listener) => events.addEventListener(name, listener);
export const emit = (name) => events.dispatchEvent(new Event(name));
export const features = () => new Map(Object.entries(state.steering.preference.features ?? {}));
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;

export function start(pool, steering) {
  state.pool = pool;
  state.steering = JSON.parse(sessionStorage.getItem(STORED)) ?? steering;
}

/** Quick changes with the same `name`, as in a drag, are undone together. */
export function change(patch, name) {
  const now = performance.now();
  if (!name || name !== gesture.name || now - gesture.at > ONE_GESTURE) past.push(state.steering);
  future.length = 0;
  go({ ...state.steering, kept: [], ...patch });
  gesture = { name, at: now };
}

export const changePreference = (patch, name) =>
  change({ preference: { ...state.steering.preference, ...patch } }, name);

export function changeFeature(name, patch, part) {
  const all = features();
  if (patch) all.set(name, { ...all.get(name), ...patch });
  else all.delete(name);
  changePreference({ features: Object.fromEntries(all) }, part && `${part} of ${name}`);
}

function travel(from, to) {
  if (!from.length) return;
  to.push(state.steering);
  go(from.pop());
}

export const undo = () => travel(past, future);
export const redo = () => travel(future, past);

export function go(steering) {
  state.steering = steering;
  gesture = {};
  emit("steering");
  findSet();
}

const findSet = coalesced(async () => {
  const steering = state.steering;
  try {
    const found = features().size ? await askWithNotes("select", { steering }) : null;
    state.set = found && { ...found.answer, notes: found.notes };
    state.problem = null;
  } catch (problem) {
    state.problem = problem;
  }
  emit("set");
  if (steering === state.steering) describe();
});

addEventListener("pagehide", () => sessionStorage.setItem(STORED, JSON.stringify(state.steering)));

let described;

/** Sentences and curves wait for the set. */
const describe = coalesced(async () => {
  const { steering } = state;
  if (steering === described) return;
  // A preference that cannot be described gives no set either, and the set's panel says why.
  const views = features().size ? await ask("features", { steering }).catch(() => null) : [];
  if (!views || steering !== state.steering) return;
  described = steering;
  state.views = new Map(views.map((view) => [view.name, view]));
  emit("views");
});
