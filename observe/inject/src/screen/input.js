import { globals } from '../core/state.js';
import { findHostById } from './host-ids.js';

/**
 * Sets the text of a native field, and dispatches the change event that the field would send to TextInput.
 * @param {{hostId: number, text: string}} change
 */
export function setFieldText(change) {
  const host = findHostById(change.hostId);
  if (!host) return false;
  const props = host.memoizedProps;
  const text = change.text.slice(0, props.maxLength ?? undefined);
  const eventCount = props.mostRecentEventCount || 0;
  const instance = host.stateNode;
  if (instance.canonical) {
    const command = [eventCount, text, text.length, text.length];
    globals.nativeFabricUIManager.dispatchCommand(instance.node, 'setTextAndSelection', command);
  } else instance.setNativeProps({ text });
  props.onChange({ nativeEvent: { text, eventCount }, persist() {} });
  return true;
}

/**
 * Removes the focus from a text field, as Keyboard.dismiss() does.
 * @param {number} hostId
 */
export function blurField(hostId) {
  const instance = findHostById(hostId)?.stateNode;
  (instance?.canonical?.publicInstance || instance)?.blur?.();
}
