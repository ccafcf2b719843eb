// Draws shapes into pixels.
import { breakLines } from '../../screen/text.js';
import { createFallbackGlyph, GLYPHS } from './glyphs.js';

/** @import { Shape } from "../../messages.js" */
/** @import { Rect } from "../../screen/layout.js" */
/** @typedef {{clip: Rect, opacity: number}} Pen */

/** @type {(a: Rect, b: Rect) => Rect} */
export function intersect(a, b) {
  const [x, y] = [Math.max(a.x, b.x), Math.max(a.y, b.y)];
  const [right, bottom] = [Math.min(a.x + a.width, b.x + b.width), Math.min(a.y + a.height, b.y + b.height)];
  return { x, y, width: Math.max(0, right - x), height: Math.max(0, bottom - y) };
}

/** @param {string} stroke */
function parseStroke(stroke) {
  let points = (stroke.match(/\w\w/g) ?? []).map((pair) => [...pair].map((digit) => Number.parseInt(digit, 16)));
  for (let pass = 0; stroke.startsWith('~') && pass < 2; pass++) {
    const subdivided = points
      .slice(1)
      .flatMap((endPoint, i) =>
        [0.3, 0.7].map((t) => endPoint.map((end, axis) => points[i][axis] * (1 - t) + end * t)),
      );
    points = [points[0], ...subdivided, points[points.length - 1]];
  }
  return points;
}

/** A bitmap that is initially white. Coordinates are in points, and colors are ARGB. */
export class Canvas {
  /** @param {number} width In pixels. @param {number} height @param {number} scale */
  constructor(width, height, scale) {
    this.width = width;
    this.height = height;
    this.scale = scale;
    this.rgb = Buffer.alloc(width * height * 3, 255);
  }

  /** @param {Shape} shape @param {Pen} parentPen */
  draw(
    shape,
    parentPen = { clip: { x: 0, y: 0, width: this.width / this.scale, height: this.height / this.scale }, opacity: 1 },
  ) {
    const { rect, fill, border, text } = shape;
    const pen = {
      clip: shape.clips ? intersect(parentPen.clip, rect) : parentPen.clip,
      opacity: parentPen.opacity * (shape.opacity ?? 1),
    };
    const radius = Math.min(shape.radius ?? 0, rect.width / 2, rect.height / 2);
    /** @type {(x: number, y: number) => number} */
    const getDistance = (x, y) => {
      const dx = Math.abs(x - rect.x - rect.width / 2) - rect.width / 2 + radius;
      const dy = Math.abs(y - rect.y - rect.height / 2) - rect.height / 2 + radius;
      return radius - (dx > 0 && dy > 0 ? Math.sqrt(dx * dx + dy * dy) : Math.max(dx, dy));
    };
    if (typeof fill === 'number') this.#paint(rect, fill, pen, getDistance);
    if (border)
      this.#paint(rect, border.color, pen, (x, y) => Math.min(getDistance(x, y), border.width - getDistance(x, y)));
    if (text && intersect(rect, pen.clip).height > 0) this.#drawText(text, rect, pen);
    for (const child of shape.children ?? []) this.draw(child, pen);
  }

  /**
   * Breaks lines with the same function as the layout.
   * @type {(text: NonNullable<Shape['text']>, rect: Rect, pen: Pen) => void}
   */
  #drawText({ value, size, advance = size / 2, lineHeight, color, isBold, align, padding = 0, isOneLine }, rect, pen) {
    const width = rect.width - 2 * padding;
    const lines = isOneLine ? [{ start: 0, length: value.length }] : breakLines(value, width, advance);
    const top = rect.y + (isOneLine ? (rect.height - lineHeight) / 2 : 0) + (lineHeight - size * 0.72) / 2;
    const glyphs = lines.flatMap(({ start, length }, row) => {
      const characters = [...value.slice(start, start + length).replaceAll('\n', ' ')];
      const left =
        rect.x + padding + (width - characters.length * advance) * ({ center: 0.5, right: 1 }[align ?? ''] ?? 0);
      return characters.map((character, column) => ({
        character,
        x: left + column * advance + size * 0.08,
        y: top + row * lineHeight,
      }));
    });
    for (const { character, x, y } of glyphs) {
      for (const stroke of (GLYPHS[character.replace('\u00a0', ' ')] ?? createFallbackGlyph(character)).split(' ')) {
        const points = parseStroke(stroke).map(([gridX, gridY]) => [
          x + gridX * size * 0.056,
          y + gridY * size * 0.072,
        ]);
        for (let i = 1; i < points.length; i++)
          this.#drawLine(points[i - 1], points[i], size * (isBold ? 0.048 : 0.036), color, pen);
      }
    }
  }

  /** @type {(from: number[], endPoint: number[], radius: number, color: number, pen: Pen) => void} */
  #drawLine([x0, y0], [x1, y1], radius, color, pen) {
    const [dx, dy, margin] = [x1 - x0, y1 - y0, radius + 1];
    const corner = { x: Math.min(x0, x1) - margin, y: Math.min(y0, y1) - margin };
    this.#paint(
      { ...corner, width: Math.abs(dx) + 2 * margin, height: Math.abs(dy) + 2 * margin },
      color,
      pen,
      (x, y) => {
        const projection = Math.max(0, Math.min(1, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1)));
        return radius - Math.sqrt((x - x0 - projection * dx) ** 2 + (y - y0 - projection * dy) ** 2);
      },
    );
  }

  /**
   * Fills a shape. getDistance returns the signed distance of a point from the edge, positive inside.
   * @type {(bounds: Rect, color: number, pen: Pen, getDistance: (x: number, y: number) => number) => void}
   */
  #paint(bounds, color, pen, getDistance) {
    const { rgb, scale, width } = this;
    const area = intersect(bounds, pen.clip);
    const [left, top, right, bottom] = [area.x, area.y, area.x + area.width, area.y + area.height].map((edge) =>
      Math.round(edge * scale),
    );
    const [alpha, red, green, blue] = [
      ((color >>> 24) / 255) * pen.opacity,
      (color >> 16) & 255,
      (color >> 8) & 255,
      color & 255,
    ];
    for (let y = top; y < bottom && alpha > 0; y++) {
      for (let x = left, offset = (y * width + left) * 3; x < right; x++, offset += 3) {
        const coverage = Math.min(1, getDistance((x + 0.5) / scale, (y + 0.5) / scale) * scale + 0.5) * alpha;
        if (coverage <= 0) continue;
        rgb[offset] += (red - rgb[offset]) * coverage;
        rgb[offset + 1] += (green - rgb[offset + 1]) * coverage;
        rgb[offset + 2] += (blue - rgb[offset + 2]) * coverage;
      }
    }
  }
}
