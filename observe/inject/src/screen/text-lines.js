// The rectangles of inline text, one for each line that it occupies.

import { FIBER_TAGS, walkFibers } from '../react/fibers.js';
import { getParentHost, getStyleValue, isText } from '../react/hosts.js';

/**
 * Returns whether `host` is a Text nested in a native Text.
 * @param {Fiber} host
 * @returns {boolean}
 */
export function isNativeSpan(host) {
  const parent = (host.type === 'RCTVirtualText' || host.type === 'VirtualText') && getParentHost(host);
  return !!parent && (isText(parent) || isNativeSpan(parent));
}

/**
 * @param {Fiber} paragraph
 * @param {Fiber} span
 * @returns {{text: string, start: number, end: number}} The paragraph's text, and the span's range in it.
 */
function getSpanRange(paragraph, span) {
  const range = { text: '', start: 0, end: 0 };
  let spanDepth = Infinity;
  walkFibers([paragraph], (fiber, depth) => {
    if (depth <= spanDepth) spanDepth = Infinity;
    if (fiber === span) {
      spanDepth = depth;
      range.start = range.text.length;
    }
    if (fiber.tag === FIBER_TAGS.text) range.text += fiber.memoizedProps;
    if (spanDepth !== Infinity) range.end = range.text.length;
    return undefined;
  });
  return range;
}

/**
 * Breaks text at spaces and line feeds.
 * @param {string} text
 * @param {number} maxLength Characters in a line.
 * @returns {{start: number, end: number}[]}
 */
function wrapLines(text, maxLength) {
  const lines = [];
  for (let start = 0; start < text.length; ) {
    const candidate = text.slice(start, start + maxLength + 1);
    let breakIndex = candidate.indexOf('\n');
    if (breakIndex < 0) breakIndex = candidate.length <= maxLength ? candidate.length : candidate.lastIndexOf(' ');
    lines.push({ start, end: start + (breakIndex < 0 ? maxLength : breakIndex) });
    start += breakIndex < 0 ? maxLength : breakIndex + 1;
  }
  return lines;
}

/**
 * React Native does not measure a nested Text, so its lines are estimated from an average character width.
 * @param {Fiber} span
 * @param {Fiber} paragraph
 * @param {Rect} rect The paragraph's rectangle.
 * @returns {Rect[]}
 */
function estimateSpanLines(span, paragraph, rect) {
  const style = paragraph.memoizedProps.style;
  const getPadding = (/** @type {string} */ axis) =>
    Number(getStyleValue(style, `padding${axis}`) ?? getStyleValue(style, 'padding')) || 0;
  const characterWidth = (Number(getStyleValue(style, 'fontSize')) || 14) / 2;
  const width = rect.width - 2 * getPadding('Horizontal');
  const range = getSpanRange(paragraph, span);
  const lines = wrapLines(range.text, Math.max(1, Math.floor(width / characterWidth)));
  const lineHeight = (rect.height - 2 * getPadding('Vertical')) / lines.length;
  const textAlign = getStyleValue(style, 'textAlign');
  const alignment = textAlign === 'center' ? 0.5 : Number(textAlign === 'right');
  return lines
    .map((line, index) => {
      const start = Math.max(line.start, range.start);
      const left = rect.x + getPadding('Horizontal') + alignment * (width - (line.end - line.start) * characterWidth);
      return {
        x: Math.round(left + (start - line.start) * characterWidth),
        y: Math.round(rect.y + getPadding('Vertical') + index * lineHeight),
        width: Math.round((Math.min(line.end, range.end) - start) * characterWidth),
        height: Math.round(lineHeight),
      };
    })
    .filter((line) => line.width > 0);
}

/**
 * @param {ViewNode} view
 * @returns {Rect[] | undefined} Undefined if the view's one rectangle describes it.
 */
export function getLineRects(view) {
  const host = /** @type {Fiber} */ (view.fiber);
  const paragraph = view.paragraph;
  if (paragraph?.fiber && paragraph.rect) return estimateSpanLines(host, paragraph.fiber, paragraph.rect);
  const boxes = view.isInline ? host.stateNode.getClientRects() : [];
  if (boxes.length < 2) return undefined;
  return Array.from(boxes, (/** @type {Rect} */ box) => ({
    x: Math.round(box.x),
    y: Math.round(box.y),
    width: Math.round(box.width),
    height: Math.round(box.height),
  }));
}
