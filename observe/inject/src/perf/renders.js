// Tracks which app components render, and why. Unnecessary renders are always counted, and other renders only during a
// profile.

import { now } from '../core/state.js';
import { addCommitListener, canObserveCommits } from '../react/commits.js';
import { getAppOwner, getFiberName, getOrigin, isAppComponent, isAppTypeCache } from '../react/components.js';
import { FIBER_TAGS, getHooks, isHost, walkFibers } from '../react/fibers.js';
import { countRender } from './render-counts.js';
import { appendBounded, vitals } from './state.js';

const PERFORMED_WORK = 1;
const MAX_PROFILE_RENDERS = 20000;
export const UNNECESSARY_RENDER_CAPACITY = 1000;
const UNNECESSARY_REASON = 'parent, with the same props';

/**
 * By component type, then by owner type.
 * @type {WeakMap<object, WeakMap<object, RenderSite>>}
 */
const renderSites = new WeakMap();

/**
 * Returns where the app uses a component or, if a library renders it as a router does a screen, where the component
 * renders its child.
 * @param {Fiber} fiber
 * @param {Fiber | undefined} owner
 */
function getRenderOrigin(fiber, owner) {
  // React itself creates the element of a memo's inner component.
  const elementFiber = fiber.return?.tag === FIBER_TAGS.memo ? fiber.return : fiber;
  const isUsedByApp = owner && owner === elementFiber._debugOwner;
  return getOrigin(isUsedByApp || !fiber.child ? elementFiber : fiber.child);
}

/** @param {Fiber} fiber */
function getRenderSite(fiber) {
  const owner = getAppOwner(fiber);
  const sitesByOwner = renderSites.get(fiber.type) || new WeakMap();
  renderSites.set(fiber.type, sitesByOwner);
  const key = (owner || fiber).type;
  if (!sitesByOwner.has(key))
    sitesByOwner.set(key, {
      name: getFiberName(fiber),
      parent: owner ? getFiberName(owner) : '',
      origin: getRenderOrigin(fiber, owner),
    });
  return /** @type {RenderSite} */ (sitesByOwner.get(key));
}

/** @param {any} before @param {any} after */
function getChangedKeys(before, after) {
  if (before === after || !before || !after) return [];
  const changedKeys = Object.keys(after).filter((key) => !Object.is(before[key], after[key]));
  return changedKeys.concat(Object.keys(before).filter((key) => !(key in after)));
}

/**
 * Returns the changed state keys of a class component, or the numbers of the changed state hooks of a function
 * component.
 * @param {Fiber} before
 * @param {Fiber} after
 */
function getChangedState(before, after) {
  if (after.tag === FIBER_TAGS.class) return getChangedKeys(before.memoizedState, after.memoizedState);
  const previousHooks = getHooks(before).filter((hook) => hook.queue);
  return getHooks(after)
    .filter((hook) => hook.queue)
    .map((hook, index) => (Object.is(hook.memoizedState, previousHooks[index]?.memoizedState) ? '' : `#${index + 1}`))
    .filter(Boolean);
}

/** @param {Fiber} before @param {Fiber} after */
function getChangedContexts(before, after) {
  const names = [];
  let previousDependency = before.dependencies?.firstContext;
  for (
    let dependency = after.dependencies?.firstContext;
    dependency;
    dependency = dependency.next, previousDependency = previousDependency?.next
  )
    if (!Object.is(dependency.memoizedValue, previousDependency?.memoizedValue))
      names.push(dependency.context.displayName || 'unnamed');
  return names;
}

/** @param {Fiber} before @param {Fiber} after @returns {Changes} */
function getChanges(before, after) {
  const props = getChangedKeys(before.memoizedProps, after.memoizedProps);
  return { props, state: getChangedState(before, after), context: getChangedContexts(before, after) };
}

/**
 * Runs for every render, so it allocates nothing.
 * @param {Fiber} before
 * @param {Fiber} after
 */
function hasNewProp(before, after) {
  for (const key in after.memoizedProps)
    if (!Object.is(before.memoizedProps[key], after.memoizedProps[key])) return true;
  return false;
}

/**
 * Returns why `fiber` rendered in this commit.
 * @param {Fiber} fiber
 */
function getRenderReason(fiber) {
  const before = fiber.alternate;
  if (!before) return 'mount';
  if (before.type !== fiber.type) return 'Fast Refresh';
  if (!vitals.profile && (before.memoizedProps === fiber.memoizedProps || hasNewProp(before, fiber))) return 'a change';
  const changes = getChanges(before, fiber);
  /** @type {(label: string, names: string[]) => string} */
  const formatCause = (label, names) => (names.length ? `${label} ${names.slice(0, 5).join(', ')}` : '');
  const propNames = changes.props.map((key) =>
    typeof fiber.memoizedProps[key] === 'function' ? `${key} (a new function)` : key,
  );
  const causes = [
    formatCause('props', propNames),
    formatCause('state', changes.state),
    formatCause('context', changes.context),
  ];
  return (
    causes.filter(Boolean).join(' and ') ||
    (before.memoizedProps === fiber.memoizedProps ? 'a forced update' : UNNECESSARY_REASON)
  );
}

/** @param {ReactProfile} profile @param {Fiber} fiber */
function getRenderStats(profile, fiber) {
  const site = getRenderSite(fiber);
  if (!profile.statsBySite.has(site) && profile.statsBySite.size < 1000) {
    let parentId = 0;
    for (let ancestor = fiber.return; ancestor && !parentId; ancestor = ancestor.return)
      if (isAppComponent(ancestor)) parentId = profile.statsBySite.get(getRenderSite(ancestor))?.id || 0;
    const id = profile.statsBySite.size + 1;
    profile.statsBySite.set(site, { ...site, id, parentId, renders: 0, wasted: 0, ms: 0, reasons: {} });
  }
  return profile.statsBySite.get(site);
}

/**
 * Adds one render to the profile.
 * @param {ReactProfile} profile
 * @param {Map<number, ComponentRender>} commitRenders The renders of this commit, by component ID.
 * @param {Fiber} fiber
 * @param {string} reason
 * @param {number} durationMs
 */
function addProfileRender(profile, commitRenders, fiber, reason, durationMs) {
  const stats = getRenderStats(profile, fiber);
  if (!stats) return;
  const commitRender = commitRenders.get(stats.id);
  if (commitRender) commitRender.ms += durationMs;
  else if (profile.renderCount < MAX_PROFILE_RENDERS) {
    profile.renderCount++;
    const changes = fiber.alternate ? getChanges(fiber.alternate, fiber) : undefined;
    commitRenders.set(stats.id, { id: stats.id, ms: durationMs, changes });
  }
  stats.renders++;
  stats.ms += durationMs;
  if (reason === UNNECESSARY_REASON) stats.wasted++;
  if (reason in stats.reasons || Object.keys(stats.reasons).length < 10)
    stats.reasons[reason] = (stats.reasons[reason] || 0) + 1;
}

/**
 * Returns a component's render time, including the library components between it and the next app components.
 * @param {any} fiber
 */
function getRenderTime(fiber) {
  let durationMs = 0;
  walkFibers([fiber], (/** @type {any} */ descendant) => {
    if (descendant !== fiber && isAppComponent(descendant)) return 'skip';
    if (descendant.flags & PERFORMED_WORK || isHost(descendant)) durationMs += descendant.selfBaseDuration || 0;
    return descendant.child === descendant.alternate?.child ? 'skip' : undefined;
  });
  return durationMs;
}

/**
 * Visits the app components that rendered in a commit. It runs on every commit, so unlike walkFibers it makes no call
 * for a library's fiber, and descends only where React's flags indicate a render.
 * @param {any} parent
 * @param {boolean} includesMounts
 * @param {(fiber: Fiber) => void} visit
 */
function forEachRenderedComponent(parent, includesMounts, visit) {
  // React reuses the child list of a fiber whose subtree has not changed.
  if (parent.child === parent.alternate?.child) return;
  for (let fiber = parent.child; fiber; fiber = fiber.sibling) {
    if (!fiber.alternate && !includesMounts) continue;
    if (fiber.flags & PERFORMED_WORK && isAppTypeCache.get(fiber.type) !== false && isAppComponent(fiber)) visit(fiber);
    if (fiber.subtreeFlags & PERFORMED_WORK) forEachRenderedComponent(fiber, includesMounts, visit);
  }
}

/** @param {number} startTime @param {number} endTime */
export function summarizeUnnecessaryRenders(startTime, endTime) {
  /** @type {Map<RenderSite, RenderSite & {count: number, commits: number, ms: number, ageMs: number}>} */
  const totalsBySite = new Map();
  for (const renders of vitals.unnecessaryRenders) {
    if (renders.time < startTime || renders.time > endTime) continue;
    const total = totalsBySite.get(renders.site) || { ...renders.site, count: 0, commits: 0, ms: 0, ageMs: 0 };
    totalsBySite.set(renders.site, {
      ...total,
      count: total.count + renders.count,
      commits: total.commits + 1,
      ms: total.ms + renders.ms,
      ageMs: endTime - renders.time,
    });
  }
  return Array.from(totalsBySite.values())
    .sort((a, b) => b.count - a.count)
    .slice(0, 20);
}

export function startReactProfile() {
  vitals.profile = { startTime: now(), commits: [], renderCount: 0, statsBySite: new Map() };
  return canObserveCommits();
}

export function stopReactProfile() {
  const profile = vitals.profile;
  vitals.profile = undefined;
  const sortedStats = Array.from(profile?.statsBySite.values() || []).sort(
    (a, b) => b.wasted - a.wasted || b.ms - a.ms || b.renders - a.renders,
  );
  return { commits: profile?.commits || [], components: sortedStats.slice(0, 200) };
}

/** Counts the renders of app components after each commit. */
export function installRenderTracking() {
  addCommitListener((rootFiber) => {
    const profile = vitals.profile;
    /** @type {Map<number, ComponentRender>} */
    const commitRenders = new Map();
    /** @type {Map<RenderSite, UnnecessaryRenders>} */
    const unnecessaryBySite = new Map();
    forEachRenderedComponent(rootFiber, !!profile, (fiber) => {
      if (fiber.alternate) countRender(fiber);
      const reason = getRenderReason(fiber);
      const durationMs = profile || reason === UNNECESSARY_REASON ? getRenderTime(fiber) : 0;
      if (profile) addProfileRender(profile, commitRenders, fiber, reason, durationMs);
      if (reason !== UNNECESSARY_REASON) return;
      const site = getRenderSite(fiber);
      const renders = unnecessaryBySite.get(site) || { time: now(), site, count: 0, ms: 0 };
      renders.count++;
      renders.ms += durationMs;
      unnecessaryBySite.set(site, renders);
    });
    for (const renders of unnecessaryBySite.values())
      appendBounded(vitals.unnecessaryRenders, renders, UNNECESSARY_RENDER_CAPACITY);
    if (profile && profile.commits.length < 20000) {
      const durationMs = /** @type {any} */ (rootFiber).actualDuration || 0;
      profile.commits.push({
        offsetMs: now() - profile.startTime,
        ms: durationMs,
        renders: Array.from(commitRenders.values()),
      });
    }
  });
}
