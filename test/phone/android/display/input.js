// Android's input program. Its coordinates are in pixels.
import { DISPLAY } from '../../screen/display.js';
import { defineSubcommands, Failure } from '../shell.js';

/** @import { Input } from "../../messages.js" */

const TAP_MS = 10;
const MOVE_MS = 25;
const KEY_NAMES = new Map(Object.entries({ 3: 'HOME', 4: 'BACK', 66: 'ENTER', 67: 'DEL', 82: 'MENU' }));

/** @type {(x: string, y: string) => {x: number, y: number}} */
function parsePoint(x, y) {
  if (Number.isNaN(Number(x) + Number(y)))
    throw new Failure('java.lang.IllegalArgumentException: Invalid arguments', 255);
  return { x: Number(x) / DISPLAY.scale, y: Number(y) / DISPLAY.scale };
}

export const input = defineSubcommands('input', {
  tap: ([x, y], { device }) =>
    device.windows.deliver([
      { touch: 'down', ...parsePoint(x, y) },
      { waitMs: TAP_MS },
      { touch: 'up', ...parsePoint(x, y) },
    ]),

  swipe([x0, y0, x1, y1, duration = '300'], { device }) {
    const startPoint = parsePoint(x0, y0);
    const endPoint = parsePoint(x1, y1);
    const stepCount = Math.max(1, Math.round(Number(duration) / MOVE_MS));
    /** @type {Input[]} */
    const events = [{ touch: 'down', ...startPoint }];
    for (let step = 1; step <= stepCount; step++) {
      const position = {
        x: startPoint.x + ((endPoint.x - startPoint.x) * step) / stepCount,
        y: startPoint.y + ((endPoint.y - startPoint.y) * step) / stepCount,
      };
      events.push({ waitMs: MOVE_MS }, { touch: 'move', ...position });
    }
    return device.windows.deliver([...events, { touch: 'up', ...endPoint }], Number(duration));
  },

  motionevent([action, x, y], { device }) {
    const touch = /** @type {const} */ (['down', 'move', 'up']).find((name) => name.toUpperCase() === action);
    if (!touch) throw new Failure(`java.lang.IllegalArgumentException: Unknown action: ${action}`, 255);
    return device.windows.deliver([{ touch, ...parsePoint(x, y) }]);
  },

  text([text = ''], { device }) {
    if (/[^ -~]/.test(text))
      throw new Failure('java.lang.NullPointerException: Attempt to get length of null array', 255);
    return device.windows.deliver([...text.replaceAll('%s', ' ')].map((character) => ({ character })));
  },

  async keyevent(codes, { device }) {
    for (const code of codes) {
      const key = KEY_NAMES.get(code) ?? code.replace('KEYCODE_', '');
      device.foregroundApp?.keys.push(key);
      if (key === 'HOME') device.foregroundApp = undefined;
      else await device.windows.deliver([{ key }]);
    }
  },
});
