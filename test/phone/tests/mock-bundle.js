// A minimal bundle that replaces React Native in the phone's tests.

/** @param {{code?: string, minor?: number}} app */
export function createMockBundle({ code = '', minor = 86 }) {
  return `
    var __d = function () {};
    __d(function () {
      exports.version = { major: 0, minor: ${minor}, patch: 1 };
    },0,[],"node_modules/react-native/Libraries/Core/ReactNativeVersion.js");
    var uncaught = [];
    var ErrorUtils = { reportFatalError: function (error) { uncaught.push(error.message); } };
    var RN$AppRegistry = { getAppKeys: function () { return ['main']; }, runApplication: function () {} };
    ${code}`;
}
