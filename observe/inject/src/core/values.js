/**
 * Returns a copy of `object` without its undefined properties.
 * @template {Record<string, any>} T
 * @param {T} object
 */
export function omitUndefined(object) {
  // Copy instead of deleting, because engines deoptimize an object after a key is deleted.
  const copy = /** @type {typeof object} */ ({});
  for (const key in object) if (object[key] !== undefined) copy[key] = object[key];
  return copy;
}

/** @param {string} text */
export function truncateText(text, maxLength = 80) {
  return text.length > maxLength ? `${text.slice(0, maxLength).replace(/[\ud800-\udbff]$/, '')}...` : text;
}
