// The view commands that React dispatches.
import { blur, focus, setText } from './fields.js';
import { scrollTo } from './scroll.js';
import { getViewByTag } from './tree.js';

/** @import { Value } from "../messages.js" */
/** @import { ShadowNode } from "./layout.js" */

/** A command runs after the task that dispatched it. @type {(node: ShadowNode, name: string, args: Value[]) => void} */
export function dispatchCommand(node, name, args) {
  setImmediate(() => {
    const view = getViewByTag(node.tag);
    if (!view) return;
    if (name === 'focus') focus(view);
    if (name === 'blur') blur(view);
    if (name === 'setTextAndSelection') setText(view.node, args[0], args[1]);
    if (name === 'scrollTo') scrollTo(view, { x: args[0], y: args[1] });
    if (name === 'scrollToEnd') scrollTo(view, { x: Number.POSITIVE_INFINITY, y: Number.POSITIVE_INFINITY });
  });
}
