// The features of both bundles. They need nothing from the app, so they can be installed before its code runs.

import { installConsoleHooks, logNonce } from './console/console.js';
import { installErrorHooks } from './console/errors.js';
import { installRejectionHooks } from './console/rejections.js';
import { recordStartupLog } from './console/startup.js';
import { installWindowListeners } from './console/window.js';
import { evaluateCode } from './core/evaluate.js';
import { installHitReporting } from './coverage/hits.js';
import { getBundleInfo } from './metro/bundle.js';
import { installNetworkHooks } from './network/install.js';
import { configureNetwork, getNetworkState } from './network/settings.js';
import { configureStartupRequests } from './network/startup.js';
import { installDevToolsHook } from './react/devtools-hook.js';

/** The methods that the Go side can call in both bundles, by name. */
export const EARLY_METHODS = {
  evaluate: evaluateCode,
  logNonce,
  getBundleInfo,
  configureNetwork,
  configureStartupRequests,
  getNetworkState,
};

/** Installs the console, error and network hooks. A repeated installation replaces the interceptors and adds no wrapper. */
export function installEarlyFeatures() {
  recordStartupLog();
  installConsoleHooks();
  installErrorHooks();
  installRejectionHooks();
  installWindowListeners();
  installDevToolsHook();
  installNetworkHooks();
  installHitReporting();
}
