// Creates the statements by which served code identifies itself in the app. The injected script reads globalThis.__rnwsCode.
// A stamp has no line break, so source maps stay valid.

const CODE_REGISTRY_EXPRESSION =
  '(globalThis.__rnwsCode||Object.defineProperty(globalThis,"__rnwsCode",{value:{bundles:[],updates:{}},configurable:true}).__rnwsCode)';

/** @param {string} snapshotId */
const createBundleStamp = (snapshotId) => `${CODE_REGISTRY_EXPRESSION}.bundles.push(${JSON.stringify(snapshotId)});`;

/**
 * @param {string} name
 * @param {string | undefined} hash Stored as '' if there is none.
 * @param {string[]} removedNames Modules that nothing imports any more. Stored as null.
 */
function createUpdateStamp(name, hash, removedNames) {
  const updates = { ...Object.fromEntries(removedNames.map((removedName) => [removedName, null])), [name]: hash ?? '' };
  return `Object.assign(${CODE_REGISTRY_EXPRESSION}.updates,${JSON.stringify(updates)});`;
}

module.exports = { createBundleStamp, createUpdateStamp };
