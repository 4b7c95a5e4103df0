// Export: the set, the preference, and the commands that give them again.

import { ask, download } from "./api.js";
import { button, dialog, fill, h, hint } from "./dom.js";
import { state } from "./state.js";

export async function exportDialog() {
  const { pins, bans, kept, taught } = state.steering;
  const marked = h("input", { type: "checkbox", checked: true, onchange: draw });
  const [files, commands] = [h("div", { class: "actions" }), h("div")];
  const preference = h("div", { class: "actions" });
  const steering = () =>
    marked.checked ? state.steering : { ...state.steering, pins: [], bans: [], kept: [], taught: [] };

  async function draw() {
    const offer = await ask("exports", { steering: steering() });
    const offered =
      (body) =>
      ({ format, words, file }) =>
        button(words, () => download(body, format, file));
    fill(files, offer.files.map(offered(state.steering)));
    fill(preference, offered(steering())(offer.preference));
    fill(
      commands,
      hint(
        marked.checked ? "With that file, this command gives the same rows:" : "To use that file:",
      ),
      h("pre", { class: "select", tabindex: 0 }, offer.select),
      offer.learn && [
        hint("And this learns from your examples, as the page does:"),
        h("pre", { class: "learn", tabindex: 0 }, offer.learn),
      ],
    );
  }

  await draw();
  const marks =
    pins.length + bans.length + kept.length + taught.length > 0 &&
    h("label", { class: "check" }, marked, "with pins, bans, swaps and what is left out");
  dialog(
    "Export",
    h("h3", {}, "The set"),
    files,
    h("h3", {}, "The preference"),
    h("div", { class: "actions" }, preference, marks),
    commands,
  );
}
