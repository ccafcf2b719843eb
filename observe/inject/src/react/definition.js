// From React Native 0.75 to 0.79, React stores no source location for any element.

import { globals } from '../core/state.js';
import { FIBER_TAGS } from './fibers.js';

/** @param {Fiber} fiber */
export function hasSourceInfo(fiber) {
  return '_debugSource' in fiber || '_debugStack' in fiber;
}

/**
 * Returns a location inside a function component, found as React does for a component stack: the component is called,
 * and its first use of a prop or a hook throws.
 * @param {Fiber} fiber
 * @returns {Origin}
 */
export function locateDefinition(fiber) {
  const render = fiber.type.render || fiber.type;
  const trap = new Proxy(
    {},
    {
      get() {
        throw new Error();
      },
    },
  );
  const renderers = Array.from(globals.__REACT_DEVTOOLS_GLOBAL_HOOK__.renderers.values());
  const dispatcherRefs = renderers.map((renderer) => renderer.currentDispatcherRef).filter(Boolean);
  if (fiber.tag === FIBER_TAGS.class || dispatcherRefs.length === 0) return {};
  const slots = dispatcherRefs.map((dispatcherRef) => {
    const key = 'H' in dispatcherRef ? 'H' : 'current';
    return { dispatcherRef, key, dispatcher: dispatcherRef[key] };
  });
  function renderWithTrap() {
    render(trap);
  }
  try {
    for (const slot of slots) slot.dispatcherRef[slot.key] = trap;
    renderWithTrap();
    return {};
  } catch (thrown) {
    const lines = String(/** @type {Error} */ (thrown)?.stack).split('\n');
    const frame = lines[lines.findIndex((line) => line.includes('renderWithTrap')) - 1];
    return frame ? { stack: `Error\n${frame}` } : {};
  } finally {
    for (const changedSlot of slots) changedSlot.dispatcherRef[changedSlot.key] = changedSlot.dispatcher;
  }
}
