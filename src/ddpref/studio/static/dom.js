// Building the page. Strings only ever become text nodes and attribute values.

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(3).filter(Boolean);

export const h = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (text, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, text);

export const hint = (text) => h("p", { class: "hint" }, text);

export const options = (values) => values.map((value) => h("option", { value }, value));

export const option = (value, text) => h("option", { value }, text);

export const select = (name, ...choices) => h("select", { "aria-label": name }, choices);

export const quiet = (text, onclick, attributes = {}) =>
  button(text, onclick, { class: "quiet", "data-key": text, ...attributes });

export const heading = (title, ...tools) =>
  h("div", { class: "heading" }, h("h2", {}, title), tools);

export const checkbox = (text, checked, onchange) =>
  h(
    "label",
    { class: "check" },
    h("input", {
      type: "checkbox",
      checked,
      "data-key": "check",
      onchange: (event) => onchange(event.target.checked),
    }),
    text,
  );

/** A form that shows a refusal where it was asked. */
export function form(submit, ...children) {
  const problem = h("p", { class: "problem", role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    problem.textContent = "";
    await submit().catch((refusal) => (problem.textContent = refusal.message));
  }
  const onreset = () => (problem.textContent = "");
  return h("form", { onsubmit, onreset }, children, problem);
}

export const percent = (share) => `${Math.round(share * 100)}%`;

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Replace a node's children, and keep the keyboard's focus in it. */
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  node.replaceChildren(...present(children));
  if (focused && focused !== document.activeElement) refocus(focused, node);
}

/** Focus `old` or, if it has been drawn again, the one with its key, or else what held it. */
function refocus(old, holder) {
  const keyed = [...holder.querySelectorAll("[data-key]:enabled")];
  const same = old.isConnected ? old : keyed.find((one) => one.dataset.key === old.dataset.key);
  if (!same) holder.tabIndex = -1;
  (same ?? holder).focus({ preventScroll: true });
}

/** A bar that fills a share of its track. */
export function bar(share, name = "bar") {
  const node = h("span", { class: name });
  node.style.setProperty("--share", share);
  return node;
}

export function slider(text, oninput, { name = text, min = 0, max = 1, step = 0.01, ends } = {}) {
  const input = h("input", { type: "range", min, max, step, "aria-label": name });
  input.addEventListener("input", () => oninput(input.valueAsNumber));
  const output = h("span", { class: "figure" });
  const track = h("span", { class: "track" }, input);
  const marks =
    ends &&
    h(
      "span",
      { class: "ends" },
      ends.map((end) => h("span", {}, end)),
    );
  const node = h(
    "div",
    { class: "slider" },
    h("span", { title: name }, text),
    track,
    output,
    marks,
  );
  function set(value, unset = "any") {
    if (value > input.max) input.max = Math.ceil(1.5 * value);
    input.value = value ?? max / 2;
    output.textContent = value?.toFixed(2) ?? unset;
    node.classList.toggle("unset", value == null);
  }
  return { node, track, set };
}

/** On closing, the focus returns to the button that opened it, even if that was drawn again. */
export function dialog(title, ...children) {
  const opener = document.activeElement;
  const holder = opener.closest("dialog, section, header") ?? document.querySelector("main");
  function onclose() {
    node.remove();
    refocus(opener, holder);
  }
  const close = quiet("Close", () => node.close());
  const node = h("dialog", { "aria-label": title, onclose }, heading(title, close), children);
  document.body.append(node);
  node.showModal();
  return node;
}

/** Say that something went wrong, in the dialog if one is open. */
export function toast(text) {
  const open = [...document.querySelectorAll("dialog[open]")].at(-1);
  if (open) return open.append(h("p", { class: "problem", role: "alert" }, text));
  const node = document.getElementById("toast");
  fill(
    node,
    h("span", {}, text),
    quiet("Dismiss", () => fill(node)),
  );
}
