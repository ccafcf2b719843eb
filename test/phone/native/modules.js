// The TurboModules of an Android phone.
import { postMessage } from '../outbox.js';
import { NativeAnimatedModule } from '../screen/animated.js';
import { getDimensions, getSafeArea, STATUS_BAR_HEIGHT } from '../screen/display.js';
import { dom } from '../screen/dom.js';
import { blobModules } from './blobs.js';
import { Networking } from './networking.js';
import { createPerformanceModule } from './performance.js';
import { RNCAsyncStorage } from './storage.js';
import { createAppPromise, runTask } from './tasks.js';
import { timerModules } from './timers.js';
import { WebSocketModule } from './websockets.js';
import { workletModules } from './worklets.js';

/** @import { Bundle } from "../messages.js" */

/** Modules that React Native requires, but whose effects (sound, drawing, system UI) are not simulated. */
const NO_OP_MODULES = [
  'Clipboard',
  'DevLoadingView',
  'DevMenu',
  'ExceptionsManager',
  'ImageLoader',
  'KeyboardObserver',
  'LogBox',
  'SoundManager',
  'ToastAndroid',
  'Vibration',
  // A flag whose getter returns undefined has its default value.
  'NativeReactNativeFeatureFlagsCxx',
];

/** Requests a reload after the current task, so that the task's results are sent first. */
export function reload() {
  setImmediate(postMessage, { type: 'reload' });
}

/** @param {object} values */
function withConstants(values) {
  return { ...values, getConstants: () => values };
}

/** @param {(enabled: boolean) => void} callback */
function reportDisabled(callback) {
  setImmediate(runTask, () => callback(false));
}

/** @param {Bundle} bundle */
function createDeviceModules(bundle) {
  return {
    PlatformConstants: withConstants({
      reactNativeVersion: { ...bundle.reactNative, prerelease: null },
      isTesting: false,
      Version: 35,
      Release: '15',
      Brand: 'google',
      Manufacturer: 'Google',
      Model: 'sdk_gphone64_x86_64',
      Fingerprint: 'simulated',
      Serial: 'unknown',
      ServerHost: new URL(bundle.url).host,
      uiMode: 'normal',
    }),
    SourceCode: withConstants({ scriptURL: bundle.url }),
    DeviceInfo: withConstants({ Dimensions: getDimensions() }),
    StatusBarManager: withConstants({ HEIGHT: STATUS_BAR_HEIGHT }),
    RNCSafeAreaContext: withConstants({ initialWindowMetrics: getSafeArea() }),
    // Expo SDK 54 warns when its old module registry is missing.
    NativeUnimoduleProxy: withConstants({
      exportedMethods: {},
      modulesConstants: {},
      viewManagersMetadata: { ExpoImage: {} },
    }),
    AppState: withConstants({ initialAppState: 'active' }),
    I18nManager: withConstants({ isRTL: false, doLeftAndRightSwapInRTL: true, localeIdentifier: 'en_US' }),
    Appearance: { getColorScheme: () => 'light' },
    AccessibilityInfo: { isReduceMotionEnabled: reportDisabled, isTouchExplorationEnabled: reportDisabled },
    IntentAndroid: { getInitialURL: () => createAppPromise(() => null) },
    DeviceEventManager: { invokeDefaultBackPressHandler: () => postMessage({ type: 'window', change: 'left' }) },
    DevSettings: { reload, reloadWithReason: reload },
    NativePerformanceCxx: createPerformanceModule(bundle.reactNative),
  };
}

/** The prototype of every module. A method that is not implemented is a no-op. */
const noopPrototype = new Proxy(
  {},
  { get: (_, name) => (typeof name === 'string' && name !== 'then' ? () => {} : undefined) },
);

/**
 * @param {Bundle} bundle
 * @returns {(name: string) => object | null} A lookup by name.
 */
export function createTurboModules(bundle) {
  const modules = Object.entries({
    ...Object.fromEntries(NO_OP_MODULES.map((name) => [name, withConstants({})])),
    ...createDeviceModules(bundle),
    ...timerModules,
    ...blobModules,
    ...workletModules,
    NativeAnimatedModule,
    Networking,
    RNCAsyncStorage,
    WebSocketModule,
    NativeDOMCxx: dom,
  });
  const modulesByName = new Map(
    modules.map(([name, module]) => [name, Object.setPrototypeOf({ ...module }, noopPrototype)]),
  );
  return (name) => modulesByName.get(name) ?? null;
}
