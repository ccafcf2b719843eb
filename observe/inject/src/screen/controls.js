import { getCurrentFiber, getHooks, isHost } from '../react/fibers.js';
import { isPageElement, isPressable, isTextField } from '../react/hosts.js';

/**
 * Returns the control that receives an event on `target`.
 * @param {Fiber | null | undefined} target
 */
export function findEnclosingControl(target) {
  let fiber = target;
  while (fiber && !(isHost(fiber) && isControl(fiber))) fiber = fiber.return;
  return fiber ? getCurrentFiber(fiber) : undefined;
}

/**
 * @param {any} event React's synthetic event, or from React Native 0.89 a DOM event.
 * @returns {Fiber | undefined}
 */
export function getEventTargetFiber(event) {
  return event?._targetInst || event?.target?.__internalInstanceHandle;
}

/**
 * Returns the object in which React Native for Web stores the press handlers of `control`.
 * @param {Fiber} control
 */
export function findPressResponder(control) {
  let responder;
  for (let ancestor = control.return; ancestor && !isHost(ancestor) && !responder; ancestor = ancestor.return)
    responder = getHooks(ancestor)
      .map((hook) => hook.memoizedState?.current)
      .find((refValue) => refValue?._config && refValue.getEventHandlers);
  return responder;
}

/**
 * Screen roles, by host type or accessibility role.
 * @type {Record<string, string>}
 */
export const SCREEN_ROLES = {
  RCTModalHostView: 'dialog',
  ModalHostView: 'dialog',
  AndroidSwitch: 'switch',
  RCTSwitch: 'switch',
  Switch: 'switch',
  togglebutton: 'switch',
  AndroidProgressBar: 'progress',
  RCTActivityIndicatorView: 'progress',
  ActivityIndicatorView: 'progress',
  progressbar: 'progress',
  RCTImageView: 'image',
  ViewManagerAdapter_ExpoImage: 'image',
  img: 'image',
  RNCWebView: 'webview',
  iframe: 'webview',
  RNCSlider: 'slider',
  adjustable: 'slider',
  imagebutton: 'button',
  select: 'button',
  a: 'link',
  heading: 'header',
};

/** @param {Fiber} host */
export function isControl(host) {
  return isPressable(host) || isTextField(host) || isSwitch(host);
}

/** @param {Fiber} host */
export function isSwitch(host) {
  if (!isPageElement(host)) return SCREEN_ROLES[host.type] === 'switch';
  // React Native for Web puts the testID on a view around the input.
  const element = host.stateNode;
  const isInput = (/** @type {any} */ candidate) => candidate?.matches('input[role=switch]');
  return isInput(element) ? !element.parentElement.dataset.testid : isInput(element.lastElementChild);
}
