// The bundle's first statement. It buffers what React Native and Expo log while they initialize,
// until the early bundle records the buffer.
(() => {
  const MAX_ENTRIES = 1000;
  /** @type {Level[]} */
  const LEVELS = ['debug', 'info', 'warn', 'error'];
  /** @type {Record<string, any>} */
  const globals = globalThis;
  const originalHook = globals.nativeLoggingHook;
  if (typeof originalHook !== 'function') return;

  /** @type {Entry[] | undefined} */
  let entries = [];
  /** @param {string} text @param {number} level */
  function nativeLoggingHook(text, level) {
    if (entries?.length === MAX_ENTRIES) entries = undefined;
    entries?.push([Date.now(), LEVELS[level] || 'info', text]);
    return originalHook(text, level);
  }
  /** Stops buffering. Returns undefined if the buffer overflowed. */
  function takeEntries() {
    const bufferedEntries = entries;
    entries = undefined;
    if (globals.nativeLoggingHook === nativeLoggingHook) globals.nativeLoggingHook = originalHook;
    delete globals.__rnwsTakeStartupLog;
    return bufferedEntries;
  }
  globals.nativeLoggingHook = nativeLoggingHook;
  Object.defineProperty(globals, '__rnwsTakeStartupLog', { value: takeEntries, configurable: true });
})();
