/**
 * Calls `action` and returns undefined if it throws, so that a failure of the script never reaches the app.
 * @template T
 * @param {() => T} action
 */
export function ignoreErrors(action) {
  try {
    return action();
  } catch (_error) {
    return undefined;
  }
}
