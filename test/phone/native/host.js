// Installs React Native's native globals and starts the bundle, in bridgeless mode.
import { workerData } from 'node:worker_threads';
import { writeLog } from '../android/system.js';
import { enablePromiseRejectionTracker } from '../hermes/promises.js';
import { app, runScript } from '../hermes/realm.js';
import { fabric } from '../screen/fabric.js';
import { ROOT_TAG } from '../screen/tree.js';
import { createBlobCollector } from './blobs.js';
import { createExpoGlobal } from './expo.js';
import { createTurboModules } from './modules.js';
import { callModule, onBundleLoaded, runTask, taskGlobals } from './tasks.js';
import { timerGlobals } from './timers.js';

/** @import { Bundle, Launch } from "../messages.js" */

const VISIBLE = 1;

/** @param {unknown[]} args The text and its level. */
function nativeLoggingHook(...args) {
  if (args.length !== 2) throw new app.Error('nativeLoggingHook takes 2 arguments');
  writeLog(String(args[0]), Number(args[1]));
}

function getRuntimeProperties() {
  const { isLegacy, hasInterruptFault } = /** @type {Launch} */ (workerData);
  if (isLegacy) return { 'OSS Release Version': '0.14.1', 'Debugger Enabled': true };
  const version = hasInterruptFault ? '250829098.0.16' : '250829098.0.17';
  return { 'OSS Release Version': version, 'Static Hermes': true, 'Debugger Enabled': true };
}

/** @param {Bundle} bundle */
export function installHost(bundle) {
  const findModule = createTurboModules(bundle);
  Object.assign(app, taskGlobals, timerGlobals, {
    RN$Bridgeless: true,
    RN$UnifiedNativeModuleProxy: true,
    nativeLoggingHook,
    nativePerformanceNow: () => performance.now(),
    nativeModuleProxy: new Proxy({}, { get: (_, name) => findModule(String(name)) }),
    nativeFabricUIManager: fabric,
    __blobCollectorProvider: createBlobCollector,
    __nativeComponentRegistry__hasComponent: () => true,
    RN$LegacyInterop_UIManager_getConstants: () => ({}),
    RN$LegacyInterop_UIManager_getConstantsForViewManager: () => null,
  });
  // Neither the global nor its methods can be replaced.
  Object.defineProperty(app, 'HermesInternal', {
    value: Object.freeze({
      hasPromise: () => true,
      enablePromiseRejectionTracker,
      getRuntimeProperties,
    }),
  });
  if (bundle.expoConfig) app.expo = createExpoGlobal(bundle.expoConfig);
}

/** @param {Bundle} bundle */
export function startApp(bundle) {
  runTask(() => runScript(bundle.code, bundle.url));
  onBundleLoaded();

  const { pathname, hostname, port } = new URL(bundle.url);
  callModule('HMRClient', 'setup', 'android', pathname.slice(1), hostname, Number(port), true, 'http');

  runTask(() => {
    const registry = app.RN$AppRegistry;
    if (!registry) throw new app.Error('AppRegistryBinding::startSurface failed. Global was not installed.');
    // A real app has the root component's name in its native code.
    const component = registry.getAppKeys().find((/** @type {string} */ key) => key !== 'LogBox') ?? 'main';
    registry.runApplication(component, { rootTag: ROOT_TAG, initialProps: {}, fabric: true }, VISIBLE);
  });
}
