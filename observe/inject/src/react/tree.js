import { omitUndefined, truncateText } from '../core/values.js';
import { getFiberName, getSourceFiber, isAppComponent } from './components.js';
import { FIBER_TAGS, getRootFibers, isComponent, isHost, walkFibers } from './fibers.js';
import { runAfterFirstRender } from './first-render.js';
import { getAttributes, getHosts, getText, isPressable, isText, isTextField } from './hosts.js';
import { isLogBox } from './logbox.js';
import { measureFibers } from './measure.js';
import { createPackageInternalsPredicate } from './packages.js';
import { reportSecureFields } from './secure-fields.js';
import { hidesChildren } from './visibility.js';

/**
 * A node of the tree. `line` is its entry in the reply.
 * @typedef {{fiber: Fiber, parent?: TreeNode, childCount: number, line: TreeLine, isMerged?: boolean}} TreeNode
 * @typedef {HostAttributes & {name: string, depth: number, key?: string, text?: string, pressable?: true, hidden?: true, below?: number, rect?: Rect}} TreeLine
 * @typedef {{searchText?: string, maxDepth?: number, maxNodes: number, isFull?: boolean, includesPackages?: boolean, includesHidden?: boolean}} TreeQuery
 */

const NOTABLE_HOST_PATTERN = /ScrollView$|Image|Switch|Modal|ActivityIndicator|ProgressBar|WebView|^img$/;

/**
 * Returns the line for a host, or undefined if the host only does layout.
 * @param {Fiber} host
 * @param {boolean} isInText
 * @param {boolean} isFull
 * @returns {TreeLine | undefined}
 */
export function describeHostLine(host, isInText, isFull) {
  const attributes = getAttributes(host);
  const isPressableHost = isPressable(host) || undefined;
  const hasText = isInText ? isPressableHost || attributes.testID : isText(host);
  const text = (hasText && getText(host)) || undefined;
  const isIdentifiable = attributes.testID || attributes.label || attributes.role === 'textbox';
  if (!(isFull || isIdentifiable || text || isPressableHost || NOTABLE_HOST_PATTERN.test(host.type))) return undefined;
  /** @type {TreeLine} */
  const line = Object.assign(attributes, { name: getFiberName(isFull ? host : getSourceFiber(host)), depth: 0 });
  if (text) line.text = text;
  if (isPressableHost) line.pressable = true;
  return line;
}

/**
 * @param {Fiber} fiber
 * @param {boolean} isInText
 * @param {boolean} isFull
 * @returns {TreeLine | undefined}
 */
function describeTreeLine(fiber, isInText, isFull) {
  if (isHost(fiber)) return describeHostLine(fiber, isInText, isFull);
  const isNamed = isComponent(fiber) || fiber.tag === FIBER_TAGS.provider || fiber.tag === FIBER_TAGS.suspense;
  if (!(isFull ? isNamed : isAppComponent(fiber))) return undefined;
  // React.Children prefixes a child's key with its index, or uses the index if there is no key.
  const key = fiber.key?.replace(/^\.[^$]*\$?/, '');
  return omitUndefined({ name: getFiberName(fiber), depth: 0, key: key ? truncateText(key, 40) : undefined });
}

/**
 * Returns the nodes in preorder. Of a hidden subtree, only the first component is included unless `query` requests
 * more.
 * @param {TreeQuery} query
 */
function collectTree(query) {
  /** @type {TreeNode[]} */
  const nodes = [];
  /**
   * The context that the fibers at each depth inherit.
   * @type {{parent?: TreeNode, isHidden?: boolean, isInText?: boolean}[]}
   */
  const contextsByDepth = [{}];
  /**
   * The fibers whose children were not visited. Every text field is one of them or a descendant of one.
   * @type {Fiber[]}
   */
  const skippedFibers = [];
  /** @type {(fiber: Fiber) => 'skip'} */
  const skipFiber = (fiber) => {
    skippedFibers.push(fiber);
    return 'skip';
  };
  const isFull = !!query.isFull;
  const isPackageInternal = isFull || query.includesPackages ? () => false : createPackageInternalsPredicate();
  const searchTerm = query.searchText?.toLowerCase();
  /**
   * A package's internal component is collapsed unless the search term matches its name.
   * @param {Fiber} fiber
   */
  const isCollapsed = (fiber) =>
    isAppComponent(fiber) &&
    isPackageInternal(fiber) &&
    !(searchTerm && getFiberName(fiber).toLowerCase().includes(searchTerm));
  const isComplete = walkFibers(getRootFibers(), (fiber, depth) => {
    const context = contextsByDepth[depth] || {};
    if (!isFull && isLogBox(fiber)) return skipFiber(fiber);
    const isHidden = context.isHidden || hidesChildren(fiber);
    const isOmitted = isHidden && !isFull && !query.includesHidden;
    const line = (isHost(fiber) ? isOmitted : isCollapsed(fiber))
      ? undefined
      : describeTreeLine(fiber, !!context.isInText, isFull);
    let parent = context.parent;
    if (line) {
      if (parent) parent.childCount++;
      if (isHidden) line.hidden = true;
      parent = { fiber, parent, childCount: 0, line };
      nodes.push(parent);
    }
    contextsByDepth[depth + 1] = { parent, isHidden, isInText: context.isInText || (isHost(fiber) && isText(fiber)) };
    return (line && isOmitted) || (isHost(fiber) && isTextField(fiber)) ? skipFiber(fiber) : undefined;
  });
  return { nodes, isComplete, skippedFibers };
}

/**
 * Merges a control with its only text child, and a component with the only control that it renders.
 * @param {TreeNode[]} nodes
 */
function mergeTreeNodes(nodes) {
  for (let index = nodes.length - 1; index > 0; index--) {
    const node = /** @type {TreeNode} */ (nodes[index]);
    const { parent, line } = node;
    if (parent?.childCount !== 1 || node.childCount > 0 || !isHost(node.fiber) || line.hidden !== parent.line.hidden)
      continue;
    if (isHost(parent.fiber)) {
      if (!parent.line.pressable || parent.line.text || !line.text || line.testID || line.pressable) continue;
      parent.line.text = line.text;
    } else {
      if (getHosts(parent.fiber)[0] !== node.fiber) continue;
      parent.line = Object.assign(line, parent.line);
      parent.fiber = node.fiber;
    }
    parent.childCount = 0;
    node.isMerged = true;
    // The merged line has the component's name, so prevent a further merge into its parent.
    if (parent.fiber === node.fiber && parent.parent && !isHost(parent.parent.fiber)) parent.parent.childCount++;
  }
  return nodes.filter((node) => !node.isMerged);
}

/**
 * Returns the nodes that contain searchText, with their ancestors and descendants.
 * @param {TreeNode[]} nodes
 * @param {string} searchText
 */
function searchTree(nodes, searchText) {
  const searchTerm = searchText.toLowerCase().replace(/^#/, '');
  const matchingNodes = new Set();
  const retainedNodes = new Set();
  nodes.forEach((node) => {
    const { name, testID, text, label } = node.line;
    if (
      !matchingNodes.has(node.parent) &&
      ![name, testID, text, label].some((field) => field?.toLowerCase().includes(searchTerm))
    )
      return;
    matchingNodes.add(node);
    for (
      let ancestor = /** @type {TreeNode | undefined} */ (node);
      ancestor && !retainedNodes.has(ancestor);
      ancestor = ancestor.parent
    )
      retainedNodes.add(ancestor);
  });
  return nodes.filter((node) => retainedNodes.has(node));
}

/** @param {TreeQuery} query */
function describeTree(query) {
  const { nodes, isComplete, skippedFibers } = collectTree(query);
  const mergedNodes = query.isFull ? nodes : mergeTreeNodes(nodes);
  const matches = query.searchText ? searchTree(mergedNodes, query.searchText) : mergedNodes;
  /** @type {TreeNode[]} */
  const nodesWithinDepth = [];
  for (const match of matches) {
    match.line.depth = match.parent ? match.parent.line.depth + 1 : 0;
    const lastNode = nodesWithinDepth[nodesWithinDepth.length - 1];
    if (lastNode && query.maxDepth && match.line.depth >= query.maxDepth)
      lastNode.line.below = (lastNode.line.below || 0) + 1;
    else nodesWithinDepth.push(match);
  }
  const page = nodesWithinDepth.slice(0, query.maxNodes);
  reportSecureFields(skippedFibers);
  const visibleNodes = page.filter((node) => !node.line.hidden && (!query.isFull || isHost(node.fiber)));
  return measureFibers(
    visibleNodes.map((node) => node.fiber),
    (rects) => {
      visibleNodes.forEach((node, index) => {
        if (rects[index]) node.line.rect = rects[index];
      });
      const lines = page.map((node) => node.line);
      return { nodes: lines, total: nodesWithinDepth.length, partial: !isComplete };
    },
  );
}

/** @param {TreeQuery} query */
export function getTree(query) {
  return runAfterFirstRender(() => describeTree(query));
}
