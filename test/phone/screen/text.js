// Breaks text into lines, and finds the nested Text at a point. With no fonts, all characters have one width.

/** @import { Rect, ShadowNode, View } from "./layout.js" */

const CHARACTER_WIDTH = 0.5;
export const LINE_HEIGHT = 1.3;
export const DEFAULT_FONT_SIZE = 14;

/**
 * @param {ShadowNode} node
 * @returns {string}
 */
export function getText(node) {
  return node.type === 'RCTRawText' ? node.props.text : node.children.map(getText).join('');
}

/** @param {ShadowNode} node */
export function getTextMetrics({ props }) {
  const fontSize = props.fontSize ?? DEFAULT_FONT_SIZE;
  return {
    advance: fontSize * CHARACTER_WIDTH + (props.letterSpacing ?? 0),
    lineHeight: props.lineHeight ?? fontSize * LINE_HEIGHT,
  };
}

/**
 * Breaks at line feeds and after spaces, and inside a word that is longer than a line.
 * @param {string} text
 * @param {number} width NaN when there is no limit.
 * @param {number} advance The width of a character.
 * @returns {{start: number, length: number}[]}
 */
export function breakLines(text, width, advance) {
  const maxLength = width > 0 ? Math.max(1, Math.floor((width + 1) / advance)) : text.length || 1; // Yoga rounds widths
  const line = new RegExp(`(.{1,${maxLength}})(?:[ \\n]|$)|(.{${maxLength}})|[^]`, 'g');
  return [...text.matchAll(line)].map((match) => ({ start: match.index, length: (match[1] ?? match[2] ?? '').length }));
}

/**
 * Returns the nested Texts of a paragraph, outer ones first, each with a rectangle for each line that it is on.
 * @param {ShadowNode} paragraph
 * @param {Rect} rect
 */
export function layOutSpans(paragraph, rect) {
  const { props } = paragraph;
  const { advance, lineHeight } = getTextMetrics(paragraph);
  const padding = props.paddingHorizontal ?? props.padding ?? 0;
  const top = rect.y + (props.paddingVertical ?? props.padding ?? 0);
  const width = rect.width - 2 * padding;
  const lines = breakLines(getText(paragraph), width, advance);
  const alignment = { center: 0.5, right: 1 }[String(props.textAlign)] ?? 0;

  /** @type {{node: ShadowNode, rects: Rect[]}[]} */
  const spans = [];
  /** @type {(parent: ShadowNode, offset: number) => void} */
  function addSpans(parent, offset) {
    let end = offset;
    for (const node of parent.children) {
      const start = end;
      end += getText(node).length;
      if (node.type !== 'RCTVirtualText') continue;
      const rects = lines.map((line, index) => ({
        x: rect.x + padding + alignment * (width - line.length * advance) + Math.max(0, start - line.start) * advance,
        y: top + index * lineHeight,
        width: (Math.min(end, line.start + line.length) - Math.max(start, line.start)) * advance,
        height: lineHeight,
      }));
      spans.push({ node, rects: rects.filter((line) => line.width > 0) });
      addSpans(node, start);
    }
  }
  addSpans(paragraph, 0);
  return spans;
}

/** @type {(rect: Rect, x: number, y: number) => boolean} */
export const containsPoint = (rect, x, y) =>
  x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;

/** @type {(paragraph: ShadowNode, rect: Rect, x: number, y: number) => ShadowNode | undefined} */
export const findSpanAt = (paragraph, rect, x, y) =>
  layOutSpans(paragraph, rect).findLast((span) => span.rects.some((line) => containsPoint(line, x, y)))?.node;
