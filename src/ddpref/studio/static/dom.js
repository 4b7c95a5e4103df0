// Building the page. Strings only ever become text nodes and attribute values.

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(2).filter(Boolean);

export const h = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (text, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, text);

export const hint = (text) => h("p", { class: "hint" }, text);

export const options = (values) => values.map((value) => h("option", { value }, value));

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Replace a node's children. The focus moves to the one with the same key, or else to the node. */
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  node.replaceChildren(...present(children));
  if (!focused || focused === document.activeElement) return;
  const keyed = [...node.querySelectorAll("[data-key]:enabled")];
  node.tabIndex = -1;
  const same = focused.isConnected
    ? focused
    : keyed.find((one) => one.dataset.key === focused.dataset.key);
  (same ?? node).focus({ preventScroll: true });
}

/** A bar that fills a share of its track. */
export function bar(share, name = "bar") {
  const node = h("span", { class: name });
  node.style.setProperty("--share", share);
  return node;
}

export function slider(text, oninput, { name = text, max = 1, step = 0.01, ends } = {}) {
  const input = h("input", { type: "range", min: 0, max, step, "aria-label": name });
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
    input.max = Math.max(input.max, value ?? 0);
    input.value = value ?? max / 2;
    output.textContent = value?.toFixed(2) ?? unset;
    node.classList.toggle("unset", value == null);
  }
  return { node, track, set };
}

export function dialog(title, ...children) {
  const close = button("Close", () => node.close(), { class: "quiet" });
  const heading = h("div", { class: "heading" }, h("h2", {}, title), close);
  const node = h(
    "dialog",
    { "aria-label": title, onclose: () => node.remove() },
    heading,
    children,
  );
  document.body.append(node);
  node.showModal();
  return node;
}

let fading;

export function toast(text, problem = false) {
  const node = document.getElementById("toast");
  const open = document.querySelector("dialog[open]");
  if (problem && open) return open.append(h("p", { class: "problem", role: "alert" }, text));
  node.className = problem ? "problem" : "";
  fill(
    node,
    h("span", {}, text),
    problem && button("Dismiss", () => fill(node), { class: "quiet" }),
  );
  clearTimeout(fading);
  if (!problem) fading = setTimeout(() => fill(node), 5000);
}
