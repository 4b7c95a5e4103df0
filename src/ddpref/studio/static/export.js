// Export: the set, the preference, and the commands that give them again.

import { ask, download } from "./api.js";
import { button, checkbox, dialog, fill, h, hint } from "./dom.js";
import { state } from "./state.js";

export async function exportDialog() {
  const body = h("div");

  async function draw(marks) {
    const offer = await ask("exports", { marks });
    const { pins, bans, taught, sets } = state.view;
    const file = ({ format, words, file }) =>
      button(words, () => download({ format, marks }, file));
    const marked = pins.length + bans.length + taught > 0;
    fill(
      body,
      h("h3", {}, sets.length > 1 ? "The sets" : "The set"),
      h("div", { class: "actions" }, offer.files.map(file)),
      h("h3", {}, "Your preference, to use again"),
      h(
        "div",
        { class: "actions" },
        file(offer.preference),
        marked && checkbox("with pins, bans and what is left out", marks, draw),
      ),
      hint(marks ? "With that file, this command gives the same rows:" : "To use that file:"),
      h("pre", { class: "select", tabindex: 0 }, offer.select),
      offer.learn && [
        hint("And this learns from your examples, as the page does:"),
        h("pre", { class: "learn", tabindex: 0 }, offer.learn),
      ],
    );
  }

  await draw(true);
  dialog("Export", body);
}
