// A host is a fiber that is rendered as a native view or a DOM element.

import { globals } from '../core/state.js';
import { omitUndefined, truncateText } from '../core/values.js';
import { FIBER_TAGS, getCurrentFiber, isHost, walkFibers } from './fibers.js';

/**
 * Returns one property of a style, which can be a nested array of styles.
 * @param {any} style
 * @param {string} name
 * @returns {any}
 */
export function getStyleValue(style, name) {
  if (!Array.isArray(style)) return style ? style[name] : undefined;
  for (let index = style.length - 1; index >= 0; index--) {
    const value = getStyleValue(style[index], name);
    if (value !== undefined) return value;
  }
}

/**
 * Returns the outermost hosts that `fiber` renders, or `fiber` itself if it is a host.
 * @param {Fiber} fiber
 */
export function getHosts(fiber) {
  if (isHost(fiber)) return [fiber];
  /** @type {Fiber[]} */
  const hosts = [];
  walkFibers([fiber], (descendant) => {
    if (!isHost(descendant)) return undefined;
    if (!isNonRenderedElement(descendant)) hosts.push(descendant);
    return 'skip';
  });
  return hosts;
}

/** @param {Fiber} host */
export function isTextField(host) {
  if (host.type === 'input') return !/^(checkbox|radio|button|submit|range|file)$/.test(host.memoizedProps.type);
  return host.type === 'textarea' || host.type.includes('TextInput');
}

/** @param {unknown} value */
function isTextValue(value) {
  return typeof value === 'string' || typeof value === 'number';
}

/**
 * React Native 0.89 dropped the RCT prefix from the modal host's name.
 * @param {Fiber} fiber
 */
export function isModalHost(fiber) {
  return fiber.type === 'RCTModalHostView' || fiber.type === 'ModalHostView';
}

/** HTML and SVG elements that a browser never renders. */
const NON_RENDERED_ELEMENTS = new Set(
  'style script noscript template head title meta link base datalist desc metadata defs'.split(' '),
);
/** Elements whose children are fallback content, which a browser that supports the element does not render. */
const FALLBACK_CONTAINERS = new Set(['audio', 'video', 'canvas', 'iframe', 'progress', 'meter']);

/** @param {Fiber} host */
export function isNonRenderedElement(host) {
  return NON_RENDERED_ELEMENTS.has(host.type);
}

/**
 * Returns whether the text children of `host` are not displayed as text.
 * @param {Fiber} host
 */
function suppressesText(host) {
  return isTextField(host) || isNonRenderedElement(host) || FALLBACK_CONTAINERS.has(host.type);
}

/**
 * Returns whether `host` is a native paragraph. Its name varies, so it is recognized by its ellipsizeMode attribute.
 * @param {Fiber} host
 */
function isNativeParagraph(host) {
  if (host.type === 'RCTText') return true;
  const viewConfig = (host.stateNode?.canonical || host.stateNode)?.viewConfig;
  return !!viewConfig?.validAttributes?.ellipsizeMode && !isTextField(host);
}

/**
 * Returns whether `host` is a block of text.
 * @param {Fiber} host
 */
export function isText(host) {
  if (!/^[a-z]/.test(host.type)) return isNativeParagraph(host);
  if (suppressesText(host)) return false;
  if (host.stateNode?.firstChild?.nodeName === '#text') return true; // also from a fragment or a component
  if (getPortalText(host)) return true;
  return (
    host.memoizedProps.dir === 'auto' || isTextValue(host.memoizedProps.children) || host.child?.tag === FIBER_TAGS.text
  );
}

/**
 * The text in a span whose own fibers render nothing. A portal puts a select's value there.
 * @param {Fiber} host
 */
function getPortalText(host) {
  if (host.type !== 'span' || !host.stateNode?.firstChild) return '';
  for (let fiber = host.child; fiber; fiber = fiber.child)
    if (fiber.sibling || isHost(fiber) || fiber.tag === FIBER_TAGS.text) return '';
  // biome-ignore lint/performance/useDomNodeTextContent: textContent would include styles and hidden elements
  return String(host.stateNode.innerText || '').replace(/\s+/g, ' ');
}

/**
 * Pressable, the Touchables and Text all set onClick on their host.
 * @param {Fiber} host
 */
export function isPressable(host) {
  const hasHandler = typeof host.memoizedProps.onClick === 'function' || host.type === 'RNGestureHandlerButton';
  return hasHandler && !isTextField(host);
}

/**
 * Returns the text that `fiber` and its descendants render, except the content of text fields.
 * @param {Fiber} fiber
 */
export function getText(fiber, maxLength = 80) {
  let text = '';
  /** The depth of the block of text being read. */
  let blockDepth = Infinity;
  walkFibers([fiber], (descendant, depth) => {
    if (descendant.tag === FIBER_TAGS.portal) return 'skip'; // its text is displayed elsewhere
    if (depth <= blockDepth) blockDepth = Infinity;
    let segment = descendant.tag === FIBER_TAGS.text ? descendant.memoizedProps : '';
    if (isHost(descendant)) {
      if (suppressesText(descendant)) return 'skip';
      if (blockDepth === Infinity && isText(descendant)) {
        blockDepth = depth;
        text += text ? ' ' : '';
      }
      // React DOM creates no fiber for a single text child.
      if (!descendant.child && isTextValue(descendant.memoizedProps.children))
        segment = descendant.memoizedProps.children;
      else segment = getPortalText(descendant);
    }
    text += String(segment).slice(0, maxLength + 1);
    return text.length > maxLength ? 'stop' : undefined;
  });
  return truncateText(text, maxLength).trim();
}

/** @param {unknown} value */
export function formatAttribute(value) {
  return isTextValue(value) && value !== '' ? truncateText(String(value), 200) : undefined;
}

/**
 * @param {Fiber} host
 * @returns {HostAttributes}
 */
export function getAttributes(host) {
  const props = host.memoizedProps;
  const isField = isTextField(host);
  const isDisabled = props.accessibilityState?.disabled || props['aria-disabled'] || props.disabled;
  return omitUndefined({
    testID: formatAttribute(props.testID || props['data-testid']),
    label: formatAttribute(
      props.accessibilityLabel || props['aria-label'] || props.alt || (isField && props.placeholder),
    ),
    role: isField ? 'textbox' : formatAttribute(props.role || props.accessibilityRole),
    disabled: isDisabled === true || undefined,
  });
}

/** @param {Fiber} host */
export function isPageElement(host) {
  return !!globals.getComputedStyle && !!host.stateNode.style;
}

/**
 * Returns the value of a text field. React Native stores it in the first string state of TextInput.
 * @param {Fiber} host
 * @returns {string}
 */
export function getFieldValue(host) {
  if (isPageElement(host)) return host.stateNode.value;
  const { text } = host.memoizedProps;
  const inputFiber = host._debugOwner && getCurrentFiber(host._debugOwner);
  if (typeof inputFiber?.memoizedProps.value === 'string') return inputFiber.memoizedProps.value;
  for (let hook = inputFiber?.memoizedState; hook; hook = hook.next)
    if (hook.queue && typeof hook.memoizedState === 'string') return hook.memoizedState;
  return typeof text === 'string' ? text : '';
}

/**
 * Returns the nearest host ancestor, which can be a stale alternate.
 * @param {Fiber} fiber
 * @returns {Fiber | undefined}
 */
export function getParentHost(fiber) {
  let parent = fiber.return;
  while (parent && !isHost(parent)) parent = parent.return;
  return parent || undefined;
}

/**
 * Returns the hosts from `fiber` to the root.
 * @param {Fiber | undefined} fiber
 */
export function getHostPath(fiber) {
  const path = [];
  for (let ancestor = fiber; ancestor; ancestor = ancestor.return || undefined)
    if (isHost(ancestor)) path.push(ancestor);
  return path;
}
