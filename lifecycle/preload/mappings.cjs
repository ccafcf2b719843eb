// Converts the source map of a transformed module from and to the three formats of Metro's and Expo's versions.

/** @typedef {[line: number, column: number, sourceLine?: number, sourceColumn?: number, name?: string]} Mapping */

/**
 * @typedef {object} DecodedMap
 * @property {Mapping[]} mappings
 * @property {(columns: number[]) => unknown} encode Returns the map in its original format, with new generated columns.
 */

// A mapping of Expo's packed format has five integers, of which the absent ones are negative.
const PACKED_STRIDE = 5;

/**
 * @param {Mapping[]} mappings
 * @param {number[]} columns
 */
const replaceColumns = (mappings, columns) =>
  mappings.map(([line, , ...sourceFields], index) => [line, columns[index], ...sourceFields]);

/**
 * @param {{ __packed: number[], __count: number }} map
 * @returns {DecodedMap}
 */
function decodePackedMap(map) {
  const mappings = Array.from({ length: map.__count }, (_, index) => {
    const fields = map.__packed.slice(index * PACKED_STRIDE, (index + 1) * PACKED_STRIDE - 1);
    return /** @type {Mapping} */ (fields.filter((field) => field >= 0));
  });
  /** @param {number[]} columns */
  const pack = (columns) =>
    map.__packed.map((field, index) => (index % PACKED_STRIDE === 1 ? columns[(index - 1) / PACKED_STRIDE] : field));
  return { mappings, encode: (columns) => ({ ...map, __packed: pack(columns) }) };
}

/**
 * Throws if the format of map is unknown.
 * @param {any} map
 * @param {(name: string) => any} requireFromMetro
 * @returns {DecodedMap}
 */
function decodeMap(map, requireFromMetro) {
  if (Array.isArray(map)) {
    const mappings = Array.from(map);
    return { mappings, encode: (columns) => replaceColumns(mappings, columns) };
  }
  if (map?.__version === 1 && Array.isArray(map.__packed)) return decodePackedMap(map);
  if (typeof map?.mappings !== 'string') throw new Error('its source map has an unknown format');
  const { toBabelSegments, toSegmentTuple, vlqMapFromTuples } = requireFromMetro('metro-source-map');
  const mappings = toBabelSegments({ version: 3, sources: ['source'], ...map }).map(toSegmentTuple);
  return { mappings, encode: (columns) => ({ ...map, ...vlqMapFromTuples(replaceColumns(mappings, columns)) }) };
}

module.exports = { decodeMap };
