// The programs that capture the screen, and the settings that rotate it.
import { setTimeout as sleep } from 'node:timers/promises';
import { DISPLAY } from '../../screen/display.js';
import { createFileWriter, defineSubcommands, Failure } from '../shell.js';
import { Canvas, intersect } from './canvas.js';
import { encodeH264KeyFrame, encodeH264ParameterSets, encodePng, MACROBLOCK } from './encoders.js';
import { formatBounds } from './windows.js';

/** @import { Shape } from "../../messages.js" */
/** @import { Rect } from "../../screen/layout.js" */
/** @import { Context, Program } from "../shell.js" */

const FRAME_MS = 200;

/** @type {(args: string[], context: Context) => Promise<void>} */
async function screencap(args, context) {
  if (!args.includes('-p')) throw new Failure('screencap: only -p is simulated');
  const screen = await context.device.windows.captureScreen();
  const { width, height, scale } = DISPLAY;
  const canvas = new Canvas(width * scale, height * scale, scale);
  canvas.draw(screen);
  const path = args.find((arg) => arg.startsWith('/'));
  (path ? createFileWriter(path, context) : context.print)(encodePng(canvas));
}

/** Sends a frame only when the screen has changed. @type {(args: string[], context: Context) => Promise<void>} */
async function screenrecord(args, { device: { windows }, print, signal }) {
  if (!args.includes('--output-format=h264') || args.at(-1) !== '-') {
    throw new Failure('screenrecord: only --output-format=h264 to - is simulated');
  }
  const [width, height] = [DISPLAY.width, DISPLAY.height].map((size) => Math.ceil(size / MACROBLOCK) * MACROBLOCK);
  let lastFrame = '';
  let frameCount = 0;
  for (const end = Date.now() + windows.recordingLimitMs; Date.now() < end && !signal.aborted; await sleep(FRAME_MS)) {
    const screen = await windows.captureScreen();
    if (lastFrame === JSON.stringify(screen)) continue;
    lastFrame = JSON.stringify(screen);
    const canvas = new Canvas(width, height, Math.min(width / DISPLAY.width, height / DISPLAY.height));
    canvas.draw(screen);
    if (frameCount === 0) print(encodeH264ParameterSets(canvas));
    print(encodeH264KeyFrame(canvas, frameCount++));
  }
}

/**
 * Omits shapes outside clip, and clips the bounds of the others.
 * @type {(shape: Shape, packageName: string, clip: Rect) => string}
 */
function toXml({ rect, access, text, clips, children = [] }, packageName, clip) {
  const visible = intersect(rect, clip);
  const childrenXml = children.map((child) => toXml(child, packageName, clips ? visible : clip)).join('');
  if (!access || visible.width === 0 || visible.height === 0) return childrenXml;
  const fields = { text: text?.value, package: packageName, enabled: true, ...access, bounds: formatBounds(visible) };
  const escapeXml = (/** @type {unknown} */ value) =>
    String(value ?? '').replace(/[&<>"\n]/g, (c) => `&#${c.charCodeAt(0)};`);
  const attributes = Object.entries(fields).map(([name, value]) => `${name}="${escapeXml(value)}"`);
  return `<node ${attributes.join(' ')}>${childrenXml}</node>`;
}

/** @type {(args: string[], context: Context) => Promise<void>} */
async function dumpHierarchy([path = '/sdcard/window_dump.xml'], context) {
  const { windows } = context.device;
  if (windows.isNeverIdle) return void context.print('ERROR: could not get idle state.\n');
  const layers = await windows.getLayers();
  const nodes = toXml(layers[layers.length - 1], windows.focus.split('/')[0], layers[0].rect);
  const xml = `<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="${Number(windows.isLandscape)}">${nodes}</hierarchy>`;
  (path === '/dev/tty' ? context.print : createFileWriter(path, context))(xml);
  context.print(`UI hierchary dumped to: ${path}\n`);
}

/** @type {Record<string, Program>} */
export const DISPLAY_PROGRAMS = {
  screencap,
  screenrecord,
  uiautomator: defineSubcommands('uiautomator', { dump: dumpHierarchy }),
  wm: defineSubcommands('wm', {
    size(_, { print }) {
      const sides = [DISPLAY.width, DISPLAY.height].map((side) => side * DISPLAY.scale);
      print(`Physical size: ${Math.min(...sides)}x${Math.max(...sides)}\n`);
    },
  }),
  settings: defineSubcommands('settings', {
    get: ([, name], { device, print }) => print(`${device.windows.settings.get(name) ?? null}\n`),
    put([, name, value], { device: { windows } }) {
      windows.settings.set(name, value);
      return windows.applyRotationSettings();
    },
    delete([, name], { device: { windows } }) {
      windows.settings.delete(name);
      return windows.applyRotationSettings();
    },
  }),
};

/** The services of dumpsys. @type {Record<string, Program>} */
export const DISPLAY_DUMPS = {
  window: ([section], { device: { windows }, print }) =>
    print(section === 'displays' ? windows.dumpDisplays() : windows.dump()),
  input_method: (_, { device, print }) => print(`  mShowForced=false mInputShown=${device.windows.isKeyboardShown}\n`),
  SurfaceFlinger: (_, { print }) => print('Display 4619827259835644001 (HWC display 0): port=0\n'),
};
