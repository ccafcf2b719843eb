import { RawJSON } from '../core/results.js';
import { toJSON } from '../core/state.js';
import { isAppModule } from '../metro/modules.js';
import { getBundledModules, getModulePath } from '../metro/registry.js';
import { getFiberName, getOrigin, getSourceFiber, isAppComponent } from '../react/components.js';
import { FIBER_TAGS, getElementFiber, getRootFibers, isHost, walkFibers } from '../react/fibers.js';
import { hostIds } from './host-ids.js';

/**
 * Returns the source locations of the hosts in query.hostIds, and of each mounted element that has one of
 * query.inputProps. Elements with the same location share one origin.
 * @param {{hostIds: number[], inputProps: string[]}} query
 */
export function getScreenOrigins(query) {
  const maxMountedCount = 5000;
  /** @type {Map<string, number>} */
  const origins = new Map();
  /** @type {Map<unknown, number | undefined>} */
  const indexesBySourceInfo = new Map();
  let inputElementCount = 0;
  /** @param {Fiber} fiber */
  function getOriginIndex(fiber) {
    // For a memo's inner component, the location is on the parent fiber.
    const elementFiber = fiber.return?.tag === FIBER_TAGS.memo ? fiber.return : fiber;
    const { _debugSource, _debugStack } = getElementFiber(elementFiber);
    const sourceInfo = _debugSource || _debugStack;
    if (!indexesBySourceInfo.has(sourceInfo)) {
      const json = toJSON(getOrigin(elementFiber));
      if (!origins.has(json)) origins.set(json, origins.size);
      indexesBySourceInfo.set(sourceInfo, origins.get(json));
    }
    return indexesBySourceInfo.get(sourceInfo);
  }
  /** @param {Fiber | null | undefined} fiber */
  function hasInputProp(fiber) {
    const props = fiber?.memoizedProps;
    return !!props && typeof props === 'object' && query.inputProps.some((name) => name in props);
  }
  /**
   * Returns the components that render only `host`, outermost first: the use of a shared Button is more specific than
   * its Pressable.
   */
  function describeHostComponents(/** @type {Fiber} */ host) {
    const components = [getSourceFiber(host)];
    for (let ancestor = host.return; ancestor && !isHost(ancestor); ancestor = ancestor.return)
      if (hasInputProp(ancestor) || (ancestor.type && ancestor.memoizedProps?.testID)) components.unshift(ancestor);
    return components.map((fiber) => ({ name: getFiberName(fiber), originIndex: getOriginIndex(fiber) }));
  }
  const requestedIds = new Set(query.hostIds);
  /** @type {Record<number, object[]>} */
  const hostComponents = {};
  const mountedIndexes = new Set();
  walkFibers(getRootFibers(), (fiber) => {
    const id = isHost(fiber) && hostIds.get(fiber.stateNode.canonical || fiber.stateNode);
    if (id && requestedIds.has(id)) hostComponents[id] = describeHostComponents(fiber);
    // A library component that only forwards its props is not in the app's source.
    const owner = fiber._debugOwner;
    const isInputElement = hasInputProp(fiber) && !(owner && hasInputProp(owner) && !isAppComponent(owner));
    if (isInputElement) inputElementCount++;
    if (isInputElement && inputElementCount <= maxMountedCount) mountedIndexes.add(getOriginIndex(fiber));
    return undefined;
  });
  const files = Array.from(getBundledModules().values()).filter(isAppModule).map(getModulePath);
  // React captures the stacks of 10,000 elements per second, and assigns the others a placeholder stack.
  const hasPlaceholderStack = Array.from(origins.keys()).some((json) => json.includes('UnknownOwner'));
  const otherFields = toJSON({
    hostComponents,
    mountedIndexes: Array.from(mountedIndexes),
    files,
    isPartial: inputElementCount > maxMountedCount || hasPlaceholderStack,
  });
  return new RawJSON(`{"origins":[${Array.from(origins.keys()).join(',')}],${otherFields.slice(1)}`);
}
