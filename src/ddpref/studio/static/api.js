// Talking to the server.

import { h } from "./dom.js";

let open = 0;

/** The page is marked as busy until `work` is done. */
export async function waiting(work) {
  document.body.ariaBusy = "true";
  open += 1;
  try {
    return await work();
  } finally {
    if (--open === 0) document.body.ariaBusy = null;
  }
}

async function post(name, body) {
  const headers = { "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(`api/${name}`, request).catch(() => {
    throw new Error("The studio has stopped. Start it again, and open the address that it prints.");
  });
  if (response.ok) return response;
  const { message } = await response.json().catch(() => ({ message: response.statusText }));
  throw new Error(message);
}

export const ask = (name, body = {}) => waiting(async () => (await post(name, body)).json());

export async function download(body, file) {
  const href = URL.createObjectURL(await waiting(async () => (await post("export", body)).blob()));
  h("a", { href, download: file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Run `work` one at a time. Calls that come meanwhile become one more run, so none queue up. */
export function coalesced(work) {
  let running = false;
  let again = false;
  return async function run() {
    again = running;
    if (running) return;
    running = true;
    try {
      await work();
    } finally {
      running = false;
      if (again) run();
    }
  };
}
