// Builds elements. Names from the traced program only ever become text nodes or attribute values.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Attributes} attributes A string is the class.
 * @param {Child[]} children
 */
export function h(tag, attributes, ...children) {
  const all = typeof attributes === "string" ? { class: attributes || null } : attributes;
  return fill(document.createElement(tag), all, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} key Finds the button again after the page is drawn anew, so that it keeps the focus.
 * @param {Attributes} attributes
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(key, attributes, action, ...children) {
  const element = h("button", { type: "button", "data-key": key, ...attributes }, ...children);
  element.addEventListener("click", action);
  return element;
}

/**
 * A fraction as a CSS length.
 * @param {number} fraction
 */
export function part(fraction) {
  return `${(100 * fraction).toFixed(3)}%`;
}

const tooltip = document.body.appendChild(h("div", { class: "tooltip", "aria-hidden": true }));

export function hideTip() {
  tooltip.style.display = "none";
}

/**
 * Describes an element beside the pointer, or below it when the keyboard gets there.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {(x: number) => Child[]} describe
 */
export function withTip(element, describe) {
  const show = (/** @type {number} */ x, /** @type {number} */ y) => {
    tooltip.replaceChildren(h("div", "", ...describe(x)));
    tooltip.style.display = "block";
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    tooltip.style.left = `${Math.max(4, Math.min(x + 12, document.documentElement.clientWidth - width - 8))}px`;
    tooltip.style.top = `${y + 18 + height > innerHeight ? y - height - 12 : y + 18}px`;
  };
  element.addEventListener("pointermove", (event) => show(event.clientX, event.clientY));
  element.addEventListener("pointerleave", hideTip);
  element.addEventListener("blur", hideTip);
  element.addEventListener("focus", () => {
    const { left, bottom } = element.getBoundingClientRect();
    if (element.matches(":focus-visible")) show(left, bottom - 12);
  });
  return element;
}
