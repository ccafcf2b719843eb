// Expo replaces a logged text that contains a stack with the symbolicated stack alone. This restores the text
// before the stack, by which rnws pairs Metro's copy of a message with the app's.

const FORMAT_STACK_EXPORT = 'maybeSymbolicateAndFormatJSErrorStackLogAsync';

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  const formatStack = file.endsWith('/start/server/serverLogLikeMetro.js') && loadedModule.exports[FORMAT_STACK_EXPORT];
  if (!formatStack) return;
  /** @type {(projectRoot: string, level: string, error: {message: string}) => Promise<unknown>} */
  const formatStackWithMessage = async (projectRoot, level, error) => {
    const result = await formatStack(projectRoot, level, error);
    return typeof result?.stack === 'string' ? { ...result, stack: error.message + result.stack } : result;
  };
  loadedModule.exports = Object.create(loadedModule.exports, {
    [FORMAT_STACK_EXPORT]: { value: formatStackWithMessage, enumerable: true },
  });
}

module.exports = { adaptModule };
