// All elements of the page are created here. Text always becomes a text node, never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, unknown>} properties A string sets only the class name.
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === 'string' ? { className: properties } : properties);
  setChildren(element, children);
  return element;
}

/** @param {HTMLElement} element @param {Child[]} children */
export function setChildren(element, ...children) {
  const flatChildren = /** @type {(Node | string)[]} */ (
    /** @type {unknown[]} */ (children).flat(Number.POSITIVE_INFINITY)
  );
  element.replaceChildren(...flatChildren.filter((child) => child || /** @type {unknown} */ (child) === 0));
}

/** @type {WeakMap<HTMLElement, string>} */
const renderedData = new WeakMap();

/**
 * Renders into the element only if data has changed, which preserves focus and selection.
 * @param {HTMLElement} element @param {unknown} data @param {() => Child} render
 */
export function renderIfChanged(element, data, render) {
  const json = JSON.stringify(data);
  if (renderedData.get(element) === json) return;
  renderedData.set(element, json);
  setChildren(element, render());
}

/** @param {string} text @param {string} tone good, warn, bad or empty */
export const renderPill = (text, tone = '', title = '') => h('span', { className: `pill ${tone}`, title }, text);

/** @param {string} title @param {string} [text] @param {string} [command] */
export const renderNotice = (title, text, command) =>
  h('div', 'notice', h('h2', {}, title), text && h('p', {}, text), command && h('code', {}, command));

/** @param {ApiError} failure */
export const renderError = (failure) => renderNotice(failure.code, failure.message, failure.next);

/** @param {string} time */
export const formatTime = (time) => new Date(time).toTimeString().slice(0, 8);

/** @param {number} milliseconds */
export function formatDuration(milliseconds) {
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;
}

/** @param {number} count @param {string} noun */
export const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;
