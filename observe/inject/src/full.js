// Entry point of the full bundle, which each attach installs, possibly over an earlier installation of either bundle.
//
// Legacy Hermes compiles the bundles. It has no classes or async arrow functions, and it treats let and const as var,
// so no closure may capture a variable that is declared in a loop.

import { exposeAPI } from './core/api.js';
import { callMethod } from './core/calls.js';
import { handleHeartbeat } from './core/events.js';
import { ignoreErrors } from './core/ignore-errors.js';
import { removePreviousListeners } from './core/listeners.js';
import { serializeValues } from './core/serialize.js';
import { getExecution } from './coverage/execution.js';
import { EARLY_METHODS, installEarlyFeatures } from './install-early.js';
import { evaluateWithRequire } from './metro/require.js';
import { goBack, navigateToRoute } from './navigation/navigate.js';
import { getRoute, listRoutes, waitForNavigator } from './navigation/routes.js';
import { installRouteTracking } from './navigation/tracking.js';
import { installFrameTiming, requestFrames } from './perf/frames.js';
import { takeRenderCounts } from './perf/render-counts.js';
import { installRenderTracking, startReactProfile, stopReactProfile } from './perf/renders.js';
import { installTaskTiming, timeMethodCall } from './perf/tasks.js';
import { getVitals, sampleHeap } from './perf/vitals.js';
import { installCommitHook } from './react/commits.js';
import { markBundleSeen } from './react/first-render.js';
import { inspectComponent } from './react/inspect.js';
import { reportSecureFields } from './react/secure-fields.js';
import { getTree } from './react/tree.js';
import { resetScrollBaselines } from './recording/lists.js';
import { installManualInputRecording } from './recording/manual-input.js';
import { installPressRecording } from './recording/presses.js';
import { reportPromiseState } from './recording/promises.js';
import { getRefreshReport, installRefreshTracking, waitForRefreshRegistration } from './refresh/refresh.js';
import { blurField, setFieldText } from './screen/input.js';
import { getScreenOrigins } from './screen/origins.js';
import { getFallbackState, getRenderState, queryCSS } from './screen/queries.js';
import { readScreen } from './screen/read.js';
import { installViewCache } from './screen/views.js';
import { dispatchChange, listStores, readState } from './state/access.js';
import { cancelTouchWatch, getTouchReceipt, prepareTouch } from './touch/methods.js';
import { installMotionTracking } from './touch/motion.js';
import { installNativeTouchListeners } from './touch/native.js';
import { installPageTouchListeners } from './touch/page.js';

/** The methods that the Go side can call, by name. Each has one function in package inject. */
const METHODS = {
  ...EARLY_METHODS,
  evaluate: evaluateWithRequire,
  getTree,
  inspectComponent,
  listStores,
  readState,
  dispatchChange,
  getRoute,
  listRoutes,
  waitForNavigator,
  navigate: navigateToRoute,
  goBack,
  waitForRefreshRegistration,
  getRefreshReport,
  getExecution,
  readScreen,
  getScreenOrigins,
  getRenderState,
  getFallbackState,
  queryCSS,
  setFieldText,
  blurField,
  prepareTouch,
  getTouchReceipt,
  cancelTouchWatch,
  resetScrollBaselines,
  reportPromiseState,
  requestFrames,
  getVitals,
  startReactProfile,
  stopReactProfile,
  takeRenderCounts,
};

exposeAPI({
  call: (method, argument) => timeMethodCall(method, () => callMethod(METHODS, method, argument)),
  heartbeat(runId, lastStored) {
    sampleHeap();
    return handleHeartbeat(runId, lastStored);
  },
  serializeValues(getters, maxDepth, maxLength, reportsSecureFields) {
    if (reportsSecureFields) ignoreErrors(reportSecureFields);
    return serializeValues(getters, maxDepth, maxLength);
  },
});
installEarlyFeatures();

markBundleSeen();
installCommitHook();
installRouteTracking();
installPressRecording();
installRefreshTracking();
installViewCache();

removePreviousListeners();
installManualInputRecording();
installMotionTracking();
installNativeTouchListeners();
installPageTouchListeners();

installTaskTiming();
installFrameTiming();
installRenderTracking();
