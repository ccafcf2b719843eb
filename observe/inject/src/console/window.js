import { globals, isFirstInstall, state } from '../core/state.js';
import { getOwnerStack, recordException } from './errors.js';

/** Records the uncaught errors and rejections that a browser reports through window events. */
export function installWindowListeners() {
  if (!isFirstInstall || !globals.document || typeof globals.addEventListener !== 'function') return;
  globals.addEventListener('error', (/** @type {any} */ event) => {
    state.hasUncaughtError = true;
    const thrown = event.error || String(event.message).replace(/^Uncaught /, '');
    recordException('Uncaught', thrown, { owners: getOwnerStack() });
  });
  globals.addEventListener('unhandledrejection', (/** @type {any} */ event) =>
    recordException('Uncaught (in promise)', event.reason, { owners: getOwnerStack() }),
  );

  // Expo shows a refresh indicator whenever a project file is written, including a baseline. Hide it from screenshots.
  const sheet = new globals.CSSStyleSheet();
  sheet.replaceSync('.__expo_fast_refresh { display: none !important; }');
  globals.document.adoptedStyleSheets = [...globals.document.adoptedStyleSheets, sheet];
}
