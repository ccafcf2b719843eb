// The script sends the app's values unredacted, so that assertions compare the real values. The supervisor redacts
// them, and needs the content of the secure fields for that.

import { flushEntries, recordEntry } from '../core/events.js';
import { now } from '../core/state.js';
import { filterFibers, getRootFibers, isHost } from './fibers.js';
import { getFieldValue, isTextField } from './hosts.js';

/** @param {Fiber} fiber */
export function isSecureField(fiber) {
  if (!isHost(fiber) || !isTextField(fiber)) return false;
  return !!fiber.memoizedProps.secureTextEntry || fiber.memoizedProps.type === 'password';
}

/**
 * Sends the content of a secure field. The supervisor keeps it in memory and stores no event for it.
 * @param {string} text
 */
export function reportSecureText(text) {
  recordEntry([now(), 'debug', '', 'interaction', { secureText: text.slice(0, 20000) }]);
}

/** Sends the content of the secure fields in startFibers immediately, before any reply that could contain it. */
export function reportSecureFields(startFibers = getRootFibers()) {
  const texts = filterFibers(isSecureField, startFibers).map(getFieldValue).filter(Boolean);
  texts.forEach(reportSecureText);
  if (texts.length) flushEntries();
}

/**
 * Redacts the props through which a component passes content to a text field.
 * @param {Fiber} fiber
 * @param {Record<string, unknown>} props A serialized copy of its props.
 */
export function omitFieldContent(fiber, props) {
  const fields = filterFibers((descendant) => isHost(descendant) && isTextField(descendant), [fiber]);
  const contents = fields.map(getFieldValue).filter(Boolean);
  for (const name of ['value', 'defaultValue', 'text'])
    if (props?.[name] && contents.includes(fiber.memoizedProps[name])) props[name] = '[typed text]';
  return props;
}
