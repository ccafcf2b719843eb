// Text fields, their focus and the keyboard. The cursor is always after the text.
import { emitDeviceEvent } from '../native/tasks.js';
import { postMessage } from '../outbox.js';
import { getKeyboardRect } from './display.js';
import { DISCRETE_PRIORITY, dispatchEvent } from './fabric.js';
import { getViewByTag } from './tree.js';

/** @import { ShadowNode, View } from "./layout.js" */

/**
 * The native text of each field and the number of edits that it has reported, by tag.
 * @type {Map<number, {text: string, edits: number}>}
 */
const contents = new Map();
/** @type {number | undefined} */
let focusedTag;
let isKeyboardShown = false;

/** @type {(node: ShadowNode, name: string, event?: object) => void} */
const dispatchFieldEvent = (node, name, event = {}) => dispatchEvent(node, name, event, DISCRETE_PRIORITY);

export const getFocusedField = () => (focusedTag === undefined ? undefined : getViewByTag(focusedTag));

/** @param {ShadowNode} node */
export function getContent(node) {
  const content = contents.get(node.tag) ?? { text: node.props.text ?? '', edits: 0 };
  contents.set(node.tag, content);
  return content;
}

/**
 * Applies text only if React has processed every edit.
 * @type {(node: ShadowNode, edits: number, text: unknown) => void}
 */
export function setText(node, edits, text) {
  if (typeof text === 'string' && edits >= getContent(node).edits) getContent(node).text = text;
}

/** Deletes the state of unmounted fields. */
export function dropUnmountedFields() {
  for (const tag of contents.keys()) if (!getViewByTag(tag)) contents.delete(tag);
  if (focusedTag === undefined || getFocusedField()) return;
  focusedTag = undefined;
  setImmediate(() => focusedTag === undefined && setKeyboardShown(false));
}

/** @param {boolean} isShown @returns {boolean} Whether the visibility changed. */
export function setKeyboardShown(isShown) {
  if (isShown === isKeyboardShown) return false;
  isKeyboardShown = isShown;
  postMessage({ type: 'window', change: isShown ? 'keyboard-shown' : 'keyboard-hidden' });
  const { y, width, height } = getKeyboardRect();
  const endCoordinates = { screenX: 0, screenY: isShown ? y : y + height, width, height: isShown ? height : 0 };
  emitDeviceEvent(isShown ? 'keyboardDidShow' : 'keyboardDidHide', { endCoordinates, easing: 'keyboard', duration: 0 });
  return true;
}

/** @param {View} view */
export function focus({ node }) {
  if (node.props.editable === false) return;
  if (focusedTag !== node.tag) {
    clearFocus();
    focusedTag = node.tag;
    dispatchFieldEvent(node, 'topFocus');
  }
  setKeyboardShown(node.props.showSoftInputOnFocus !== false);
}

/** @param {View} view */
export function blur({ node }) {
  if (focusedTag !== node.tag) return;
  clearFocus();
  setKeyboardShown(false);
}

function clearFocus() {
  const node = getFocusedField()?.node;
  focusedTag = undefined;
  if (!node) return;
  dispatchFieldEvent(node, 'topBlur');
  dispatchFieldEvent(node, 'topEndEditing', { text: getContent(node).text });
}

/** @type {(key: string, change: (text: string) => string) => void} */
function editText(key, change) {
  const node = getFocusedField()?.node;
  if (!node) return;
  const content = getContent(node);
  const text = change(content.text).slice(0, node.props.maxLength ?? undefined);
  if (node.props.onKeyPress) dispatchFieldEvent(node, 'topKeyPress', { key });
  if (text === content.text) return;
  content.text = text;
  dispatchFieldEvent(node, 'topChange', { text, eventCount: ++content.edits });
}

/** @param {string} character */
export const typeCharacter = (character) => editText(character, (text) => text + character);

export const deleteCharacter = () => editText('Backspace', (text) => [...text].slice(0, -1).join(''));

export function pressEnter() {
  const view = getFocusedField();
  if (!view) return;
  const { multiline, submitBehavior = multiline ? 'newline' : 'blurAndSubmit' } = view.node.props;
  if (submitBehavior === 'newline') return typeCharacter('\n');
  dispatchFieldEvent(view.node, 'topSubmitEditing', { text: getContent(view.node).text });
  if (submitBehavior === 'blurAndSubmit') blur(view);
}
