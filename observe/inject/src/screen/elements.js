// Describes a host as a screen element: its role, text and state.

import { globals } from '../core/state.js';
import { truncateText } from '../core/values.js';
import { getAppOwner, getFiberName, getSourceFiber } from '../react/components.js';
import { isHost } from '../react/fibers.js';
import {
  getAttributes,
  getFieldValue,
  getText,
  isPageElement,
  isPressable,
  isText,
  isTextField,
} from '../react/hosts.js';
import { findEnclosingControl, SCREEN_ROLES } from './controls.js';
import { getHostId } from './host-ids.js';
import { isNativeSpan } from './text-lines.js';

const CONTROL_ROLES = ['button', 'link', 'tab', 'switch', 'checkbox', 'radio', 'slider', 'textbox', 'menuitem'];
const OTHER_ROLES = ['header', 'image', 'progress', 'webview', 'dialog', 'alert'];

/** @param {Fiber} host @param {string | undefined} declaredRole @param {HostStyle} hostStyle */
function getRole(host, declaredRole, hostStyle) {
  const props = host.memoizedProps;
  if (props['aria-modal'] && isPageElement(host)) return 'dialog';
  // Expo Go appends the project's identifier to the name of an Expo module's view.
  const type = host.type.startsWith('ViewManagerAdapter_') ? host.type.split('_', 2).join('_') : host.type;
  for (const roleName of [declaredRole, type === 'input' && props.type, type]) {
    const role = roleName && (typeof SCREEN_ROLES[roleName] === 'string' ? SCREEN_ROLES[roleName] : roleName);
    if (role === 'progress' && props.animating === false) return '';
    if (CONTROL_ROLES.includes(role) || OTHER_ROLES.includes(role)) return role;
  }
  if (hostStyle.scrollAxis) return 'scroll';
  return isPressable(host) ? 'button' : '';
}

/** @param {Fiber} host */
export function describeField(host) {
  const props = host.memoizedProps;
  const instance = host.stateNode;
  const publicInstance = instance.canonical?.publicInstance || instance;
  return {
    hint: props.placeholder ? truncateText(String(props.placeholder), 200) : undefined,
    label: props.accessibilityLabel || props['aria-label'] ? getAttributes(host).label : undefined,
    value: getFieldValue(host).slice(0, 20000),
    isFocused:
      (isPageElement(host) ? globals.document.activeElement === instance : publicInstance.isFocused?.()) || undefined,
    isSecure: !!props.secureTextEntry || props.type === 'password' || undefined,
    maxLength: props.maxLength > 0 ? Math.min(Math.floor(props.maxLength), 1e9) : undefined,
    isMultiline: !!props.multiline || host.type === 'textarea' || undefined,
  };
}

/**
 * The value of a prop on the nearest component that renders `host` without another host in between.
 * @param {Fiber} host
 * @param {string} name
 */
function getWrapperProp(host, name) {
  for (let fiber = host.return; fiber && !isHost(fiber); fiber = fiber.return)
    if (fiber.memoizedProps?.[name]) return fiber.memoizedProps[name];
  return undefined;
}

/**
 * Whether `host` is a pressable without a role or a handler, inside an enabled one that receives its touches. Libraries
 * such as React Native Paper render a disabled Pressable for a row or a card that has no onPress.
 * @param {Fiber} host
 * @param {HostAttributes} attributes
 */
function isPassivePressable(host, attributes) {
  if (!attributes.disabled || attributes.role || !isPressable(host)) return false;
  if (getWrapperProp(host, 'onPress') || getWrapperProp(host, 'onLongPress')) return false;
  const outerControl = findEnclosingControl(host.return);
  return !!outerControl && !getAttributes(outerControl).disabled;
}

/**
 * Returns the screen element for a host, or undefined if the host only does layout.
 * @param {Fiber} host
 * @param {HostStyle} hostStyle
 * @param {InheritedContext} context
 */
export function describeHost(host, hostStyle, context) {
  const props = host.memoizedProps;
  const attributes = getAttributes(host);
  const isPassive = isPassivePressable(host, attributes);
  const role = isPassive ? '' : getRole(host, attributes.role, hostStyle);
  const isControlElement =
    !isPassive && (CONTROL_ROLES.includes(role) || (isPressable(host) && role !== 'scroll' && role !== 'dialog'));
  if (isNativeSpan(host) && !isPressable(host)) return undefined;
  const hasText = context.isInText ? isControlElement || attributes.testID : isText(host);
  const text = (hasText && getText(host, 1000)) || undefined;
  // React Native for Web does not forward accessibilityState to the DOM.
  const accessibilityState =
    props.accessibilityState || (isControlElement && getWrapperProp(host, 'accessibilityState')) || {};
  const isBusy = !!(accessibilityState.busy || props['aria-busy']);
  if (!(role || text || isBusy || attributes.testID || attributes.label)) return undefined;
  const isSwitchOn = role === 'switch' && (props.on ?? props.value) === true;
  const owner = getAppOwner(host);
  return {
    id: getHostId(host),
    role: role || (text ? 'text' : 'view'),
    text,
    label:
      attributes.label ||
      (isControlElement && isPageElement(host) && props.title ? truncateText(String(props.title)) : undefined),
    testID: attributes.testID,
    component: owner && getFiberName(owner),
    tag: isControlElement ? getFiberName(getSourceFiber(host)) : undefined,
    isControl: isControlElement || undefined,
    isDisabled:
      (attributes.disabled && !isPassive) ||
      props.editable === false ||
      props.readOnly ||
      (isControlElement && props.enabled === false) ||
      undefined,
    isChecked:
      [
        accessibilityState.checked,
        props['aria-checked'],
        props['aria-pressed'],
        host.stateNode.checked,
        isSwitchOn,
      ].includes(true) || undefined,
    isSelected: !!(accessibilityState.selected || props['aria-selected']) || undefined,
    isBusy: isBusy || undefined,
    axis: hostStyle.scrollAxis,
    isEmptyList: (hostStyle.scrollAxis && context.isEmptyList) || undefined,
    hasHitSlop: (isControlElement && !!props.hitSlop) || undefined,
    isInert: (isControlElement && (context.isInert || /none$/.test(hostStyle.pointerEvents || ''))) || undefined,
    isLogBox: context.isInLogBox,
    ...(role === 'textbox' && isTextField(host) ? describeField(host) : undefined),
  };
}
