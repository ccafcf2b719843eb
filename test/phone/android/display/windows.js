// The window manager: the z-order of windows, and input dispatch.
import { setTimeout as sleep } from 'node:timers/promises';
import { DISPLAY, getKeyboardRect, STATUS_BAR_HEIGHT, setOrientation } from '../../screen/display.js';

/** @import { Input, Shape } from "../../messages.js" */
/** @import { Rect } from "../../screen/layout.js" */
/** @import { Device } from "../device.js" */

/**
 * The timeout for a response from an app's JavaScript. On Android, a busy JS thread blocks neither drawing nor input.
 */
const RESPONSE_TIMEOUT_MS = 4000;
const LAUNCHER = 'com.android.launcher3/com.android.launcher3.Launcher';
const PERMISSIONS =
  'com.google.android.permissioncontroller/com.android.permissioncontroller.permission.ui.GrantPermissionsActivity';

const getDisplayRect = () => ({ x: 0, y: 0, width: DISPLAY.width, height: DISPLAY.height });

/** @type {(rect: Rect, point: {x: number, y: number}) => boolean} */
const contains = (rect, { x, y }) => x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;

/** @param {Rect} rect In points. */
export function formatBounds({ x, y, width, height }) {
  const [left, top, right, bottom] = [x, y, x + width, y + height].map((edge) => Math.round(edge * DISPLAY.scale));
  return `[${left},${top}][${right},${bottom}]`;
}

export class Windows {
  /** The system's settings. @type {Map<string, string>} */
  settings = new Map([['accelerometer_rotation', '1']]);
  /**
   * The system's permission prompt, which is above all apps.
   * @type {{app: string, permission: string, onAnswered?: () => unknown} | undefined}
   */
  permissionPrompt;
  recordingLimitMs = 180_000;
  isNeverIdle = false;
  isDroppingInput = false;
  #device;
  /** @type {WeakMap<object, Shape[]>} */
  #lastScenes = new WeakMap();

  /** @param {Device} device */
  constructor(device) {
    this.#device = device;
  }

  get focus() {
    return this.permissionPrompt ? PERMISSIONS : (this.#device.foregroundApp?.app.activity ?? LAUNCHER);
  }

  get isKeyboardShown() {
    return !this.permissionPrompt && (this.#device.foregroundApp?.isKeyboardShown ?? false);
  }

  get isLandscape() {
    return DISPLAY.width > DISPLAY.height;
  }

  /** The simulated sensor always reports portrait, so only the settings rotate the screen. */
  async applyRotationSettings() {
    const landscape =
      this.settings.get('accelerometer_rotation') === '0' && Number(this.settings.get('user_rotation')) % 2 === 1;
    if (landscape === this.isLandscape) return;
    setOrientation(landscape);
    await Promise.all(
      [...this.#device.running.values()].map((app) => this.#sendCommand(app, { do: 'input', events: [{ landscape }] })),
    );
  }

  /** @type {(app: Device['foregroundApp'], command: object, extraMs?: number) => Promise<unknown>} */
  async #sendCommand(app, command, extraMs = 0) {
    if (!app?.hasBooted) return;
    return Promise.race([app.sendCommand(command).catch(() => {}), sleep(RESPONSE_TIMEOUT_MS + extraMs)]);
  }

  /** Returns the windows that are visible to accessibility services, back to front. @returns {Promise<Shape[]>} */
  async getLayers() {
    const app = this.#device.foregroundApp;
    const scene = /** @type {Shape[] | undefined} */ (await this.#sendCommand(app, { do: 'scene' }));
    if (app && scene) this.#lastScenes.set(app, scene);
    const backdrop = {
      rect: getDisplayRect(),
      fill: app ? 0xffffffff : 0xff28384a,
      access: { class: 'android.widget.FrameLayout' },
    };
    return [
      backdrop,
      ...((app && this.#lastScenes.get(app)) ?? []),
      ...(this.permissionPrompt ? [this.#createPromptShape()] : []),
    ];
  }

  /** @returns {Promise<Shape>} */
  async captureScreen() {
    const layers = await this.getLayers();
    return {
      rect: getDisplayRect(),
      children: [...layers, ...(this.isKeyboardShown ? [{ rect: getKeyboardRect(), fill: 0xffd3d6de }] : [])],
    };
  }

  /** @returns {Shape} */
  #createPromptShape() {
    const rect = { x: DISPLAY.width / 2 - 170, y: DISPLAY.height / 2 - 100, width: 340, height: 200 };
    const rows = [
      ['permission_message', `Allow access to ${this.permissionPrompt?.permission.split('.').at(-1)?.toLowerCase()}?`],
      ['permission_allow_button', 'Allow'],
      ['permission_deny_button', "Don't allow"],
    ].map(([id, value], row) => ({
      rect: { x: rect.x + 20, y: rect.y + 14 + row * 60, width: 300, height: 52 },
      fill: row ? 0xffd8e2ff : undefined,
      radius: 12,
      text: { value, size: 16, lineHeight: 20, color: 0xff000000, align: 'center', isOneLine: true },
      access: {
        class: `android.widget.${row ? 'Button' : 'TextView'}`,
        'resource-id': `com.android.permissioncontroller:id/${id}`,
        clickable: row > 0,
      },
    }));
    const access = { class: 'android.widget.FrameLayout' };
    return {
      rect: getDisplayRect(),
      fill: 0x80000000,
      access,
      children: [{ rect, fill: 0xffffffff, radius: 24, children: rows }],
    };
  }

  /** @param {Input} event */
  #handlePromptInput(event) {
    const [, allow, deny] = this.#createPromptShape().children?.[0].children ?? [];
    const isPressed = (/** @type {Shape} */ button) =>
      'touch' in event && event.touch === 'up' && contains(button.rect, event);
    if (this.permissionPrompt && isPressed(allow))
      this.#device.packages.get(this.permissionPrompt.app)?.granted.add(this.permissionPrompt.permission);
    if (!isPressed(allow) && !isPressed(deny) && !('key' in event && event.key === 'BACK')) return;
    this.permissionPrompt?.onAnswered?.();
    this.permissionPrompt = undefined;
  }

  /** @param {Input[]} events */
  async deliver(events, durationMs = 0) {
    const [firstEvent] = events;
    if (
      !firstEvent ||
      this.isDroppingInput ||
      (this.isKeyboardShown && 'touch' in firstEvent && contains(getKeyboardRect(), firstEvent))
    )
      return;
    if (!this.permissionPrompt)
      return void (await this.#sendCommand(this.#device.foregroundApp, { do: 'input', events }, durationMs));
    for (const event of events) this.#handlePromptInput(event);
  }

  /** Returns a subset of the output of `dumpsys window displays`. */
  dumpDisplays() {
    return `WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)\n  mCurrentFocus=Window{a02 u0 ${this.focus}}\n`;
  }

  /** Returns a subset of the output of `dumpsys window windows`. */
  dump() {
    /** @type {[title: string, owner: string, type: string, frame: Rect, isVisible: boolean][]} */
    const windows = [
      ['StatusBar', 'com.android.systemui', 'STATUS_BAR', { ...getDisplayRect(), height: STATUS_BAR_HEIGHT }, true],
      ['InputMethod', 'com.android.inputmethod.latin', 'INPUT_METHOD', getKeyboardRect(), this.isKeyboardShown],
      [this.focus, this.focus.split('/')[0], 'BASE_APPLICATION', getDisplayRect(), true],
    ];
    // Samsung prints flags as hex without a prefix.
    const [appFlags, systemFlags] = this.#device.options.isSamsung
      ? ['81910100', '81840048']
      : ['LAYOUT_IN_SCREEN', 'NOT_FOCUSABLE'];
    const entries = windows.map(
      ([title, owner, type, frame, isVisible], index) => `  Window #${index} Window{a0${index} u0 ${title}}:
    mDisplayId=0 package=${owner} appop=NONE
    mAttrs={(0,0)(fillxfill) ty=${type}
      fl=${type === 'BASE_APPLICATION' ? appFlags : systemFlags}}
    mGivenContentInsets=[0,0][0,0]
    mHasSurface=${isVisible} isReadyForDisplay()=${isVisible}
    Frames: parent=${formatBounds(getDisplayRect())} frame=${formatBounds(frame)}
    isVisible=${isVisible}\n`,
    );
    const size = `Rect(0, 0 - ${DISPLAY.width * DISPLAY.scale}, ${DISPLAY.height * DISPLAY.scale})`;
    const configuration = `{1.0 ${DISPLAY.scale * 160}dpi winConfig={ mAppBounds=${size} mMaxBounds=${size}}}`;
    return `WINDOW MANAGER WINDOWS (dumpsys window windows)\n${entries.join('')}\n  mGlobalConfiguration=${configuration}\n`;
  }
}
