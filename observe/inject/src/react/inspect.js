import { createFailure } from '../core/results.js';
import { globals, toJSON } from '../core/state.js';
import { truncateText } from '../core/values.js';
import { findHostById } from '../screen/host-ids.js';
import {
  getAppOwner,
  getFiberName,
  getOrigin,
  getSourceFiber,
  getTypeName,
  isAppComponent,
  isCreatedByApp,
} from './components.js';
import { hasSourceInfo, locateDefinition } from './definition.js';
import {
  FIBER_TAGS,
  filterFibers,
  getCurrentFiber,
  getFiberOnElement,
  getHooks,
  getRootFibers,
  isComponent,
  isHost,
  walkFibers,
} from './fibers.js';
import { runAfterFirstRender } from './first-render.js';
import { getAttributes, getHosts, getStyleValue, getText } from './hosts.js';
import { isLogBox } from './logbox.js';
import { measureFibers } from './measure.js';
import { omitFieldContent } from './secure-fields.js';
import { describeHostLine } from './tree.js';
import { createValueSerializer } from './value-serializer.js';
import { hidesChildren } from './visibility.js';

/** @typedef {{target: string, matchBy?: 'testID' | 'name', hostID?: number, point?: {x: number, y: number}, nth?: number, maxLength: number}} InspectQuery */

/**
 * Returns the displayed fibers that satisfy `predicate`, except those of LogBox.
 * @param {(fiber: Fiber, depth: number) => unknown} predicate
 */
function filterVisibleFibers(predicate) {
  /** @type {Fiber[]} */
  const matches = [];
  walkFibers(getRootFibers(), (fiber, depth) => {
    if (hidesChildren(fiber) || isLogBox(fiber)) return 'skip';
    if (predicate(fiber, depth)) matches.push(fiber);
  });
  return matches;
}

/**
 * Calls `callback` with the frontmost host at a point: the last one that renders content there and is not scrolled out
 * of view.
 * @param {{x: number, y: number}} point
 * @param {(host: Fiber | undefined) => unknown} callback
 */
function runWithHostAt({ x, y }, callback) {
  if (globals.document?.elementFromPoint) {
    const element = globals.document.elementFromPoint(x, y);
    const elementFiber = element && getFiberOnElement(element, '__reactFiber$');
    return callback(elementFiber && getCurrentFiber(elementFiber));
  }
  /** @type {number[]} */
  const depths = [];
  const hosts = filterVisibleFibers((fiber, depth) => {
    if (isHost(fiber)) depths.push(depth);
    return isHost(fiber);
  });
  return measureFibers(hosts, (rects) => {
    /** @type {Fiber | undefined} */
    let frontHost;
    let clipDepth = Infinity;
    hosts.forEach((host, index) => {
      const rect = rects[index];
      const depth = depths[index] || 0;
      if (depth > clipDepth) return;
      const isInside = rect && x >= rect.x && y >= rect.y && x < rect.x + rect.width && y < rect.y + rect.height;
      clipDepth = !isInside && host.type.endsWith('ScrollView') ? depth : Infinity;
      const hasContent = () =>
        describeHostLine(host, false, false) || getStyleValue(host.memoizedProps.style, 'backgroundColor');
      if (isInside && hasContent()) frontHost = host;
    });
    return callback(frontHost);
  });
}

/**
 * Returns the fibers whose testID or name is `target`. Displayed fibers take precedence, and so do the app's over a
 * library's.
 * @param {string} target
 * @param {InspectQuery['matchBy']} matchBy
 */
function findFibersByName(target, matchBy) {
  const testID = matchBy ? target : target.replace(/^#/, '');
  /** @param {Fiber} fiber */
  const hasID = (fiber) => matchBy !== 'name' && isHost(fiber) && getAttributes(fiber).testID === testID;
  /** @param {Fiber} fiber */
  const hasName = (fiber) =>
    matchBy !== 'testID' && (isComponent(fiber) || isHost(fiber)) && getFiberName(fiber) === target;
  /** @param {Fiber} fiber */
  const isFromApp = (fiber) => isAppComponent(fiber) || isCreatedByApp(fiber);
  for (const search of [filterVisibleFibers, filterFibers]) {
    const hosts = search(hasID);
    if (hosts.length) return hosts.map((host) => getTestIDSource(host, testID));
    const nameMatches = search(hasName);
    const appMatches = nameMatches.filter(isFromApp);
    if (appMatches.length) return appMatches;
  }
  return filterFibers(hasName);
}

/**
 * Returns the outermost element that has the host's testID. A testID is often forwarded, and that element is where the
 * app sets it.
 */
function getTestIDSource(/** @type {Fiber} */ host, /** @type {string} */ testID) {
  let sourceFiber = getSourceFiber(host);
  for (let ancestor = host.return; ancestor && !isHost(ancestor); ancestor = ancestor.return)
    if (isComponent(ancestor) && ancestor.memoizedProps.testID === testID && isCreatedByApp(ancestor))
      sourceFiber = ancestor;
  return sourceFiber;
}

/**
 * Returns a component's state, memos, refs and context values. Effects and callbacks are omitted.
 * @param {Fiber} fiber
 */
function listHookValues(fiber) {
  /** @type {{kind: string, value: unknown}[]} */
  const hookValues =
    fiber.tag === FIBER_TAGS.class && fiber.memoizedState ? [{ kind: 'state', value: fiber.memoizedState }] : [];
  getHooks(fiber).forEach(({ queue, memoizedState: value }) => {
    if (queue) hookValues.push({ kind: queue.getSnapshot ? 'store' : 'state', value });
    else if (Array.isArray(value)) {
      if (typeof value[0] !== 'function') hookValues.push({ kind: 'memo', value: value[0] });
    } else if (value && typeof value === 'object' && 'current' in value)
      hookValues.push({ kind: 'ref', value: value.current });
  });
  const contexts = new Set();
  for (let dependency = fiber.dependencies?.firstContext; dependency; dependency = dependency.next) {
    if (!contexts.has(dependency.context))
      hookValues.push({ kind: `context ${getTypeName(dependency.context)}`.trim(), value: dependency.memoizedValue });
    contexts.add(dependency.context);
  }
  return hookValues;
}

/** @param {Fiber} fiber @param {Rect | undefined} rect */
function summarizeFiber(fiber, rect) {
  const hosts = getHosts(fiber);
  const attributes = hosts.length === 1 && hosts[0] ? getAttributes(hosts[0]) : {};
  return { name: getFiberName(fiber), ...attributes, text: getText(fiber), rect };
}

/** @param {Fiber} targetFiber @param {number} maxLength */
function describeFiber(targetFiber, maxLength) {
  const fiber = getCurrentFiber(targetFiber) || targetFiber;
  const serializeValue = createValueSerializer(false);
  const hookValues = isAppComponent(fiber) ? listHookValues(fiber) : [];
  const hooks = hookValues.slice(0, 40).map(({ kind, value }, _index, listedValues) => {
    return {
      kind,
      value: JSON.parse(serializeValue(value, 6, Math.max(100, maxLength / 2 / listedValues.length)).json),
    };
  });
  /** @type {{name: string, origin: Origin}[]} */
  const owners = [];
  for (let owner = getAppOwner(fiber); owner && owners.length < 12; owner = getAppOwner(owner))
    owners.push({ name: getFiberName(owner), origin: getOrigin(owner) });
  const { child } = fiber;
  const nearestAppComponent = !hasSourceInfo(fiber) && (isAppComponent(fiber) ? fiber : getAppOwner(fiber));
  const details = {
    props: omitFieldContent(fiber, JSON.parse(serializeValue(fiber.memoizedProps, 6, maxLength / 2).json)),
    hooks,
    moreHooks: hookValues.length - hooks.length,
    origin: getOrigin(fiber),
    body: child && isAppComponent(fiber) ? getOrigin(child) : {},
    owners,
    near: nearestAppComponent
      ? { name: getFiberName(nearestAppComponent), origin: locateDefinition(nearestAppComponent) }
      : {},
  };
  const isHidden = filterVisibleFibers((visibleFiber) => visibleFiber === fiber).length === 0;
  return measureFibers(isHidden ? [] : [fiber], (rects) => ({
    ...summarizeFiber(fiber, rects[0]),
    hidden: isHidden,
    ...details,
  }));
}

/** @param {InspectQuery} query */
function inspectTarget({ target, matchBy, hostID, point, nth, maxLength }) {
  if (hostID) {
    const host = findHostById(hostID);
    if (!host) return createFailure('notFound', `${toJSON(target)} has just been unmounted`, 'rnws screen');
    const { testID } = getAttributes(host);
    return describeFiber(testID ? getTestIDSource(host, testID) : getSourceFiber(host), maxLength);
  }
  if (point) {
    return runWithHostAt(point, (host) =>
      host
        ? describeFiber(getSourceFiber(host), maxLength)
        : createFailure('notFound', `nothing is drawn at ${target}`, 'rnws tree'),
    );
  }
  const matches = findFibersByName(target, matchBy);
  const selectedFiber = nth ? matches[nth - 1] : matches.length === 1 && matches[0];
  if (selectedFiber) return describeFiber(selectedFiber, maxLength);
  if (matches.length === 0)
    return createFailure(
      'notFound',
      `no mounted component has the ${matchBy || 'testID, name or text'} ${toJSON(target)}`,
      'rnws tree',
    );
  const choices = matches.slice(0, 20).map((fiber, index) => {
    const { testID, label, text } = summarizeFiber(fiber, undefined);
    return `${index + 1}:${testID ? ` #${testID}` : ''} ${toJSON(truncateText(text || label || '', 40))}`;
  });
  const nextStep = `choose with --nth, from 1 to ${matches.length}, or name a testID or a point`;
  return createFailure(
    nth ? 'notFound' : 'ambiguous',
    `${toJSON(target)} matches ${matches.length} component(s)`,
    nextStep,
    choices,
  );
}

/** @param {InspectQuery} query */
export function inspectComponent(query) {
  return runAfterFirstRender(() => inspectTarget(query));
}
