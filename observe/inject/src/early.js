// Entry point of the early bundle, which runs before the app's own code: as the prelude of a native bundle, or at the
// start of a browser document.

import { exposeAPI } from './core/api.js';
import { callMethod } from './core/calls.js';
import { handleHeartbeat } from './core/events.js';
import { serializeValues } from './core/serialize.js';
import { EARLY_METHODS, installEarlyFeatures } from './install-early.js';

exposeAPI({
  call: (method, argument) => callMethod(EARLY_METHODS, method, argument),
  heartbeat: handleHeartbeat,
  serializeValues,
});
installEarlyFeatures();
