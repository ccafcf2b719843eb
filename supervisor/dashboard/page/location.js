// The page's route is stored in the URL fragment: #/PROJECT?tab=…&family=…

export function parseLocation() {
  const [project = '', query] = location.hash.replace(/^#\/?/, '').split('?');
  return { project, query: new URLSearchParams(query) };
}

/** @param {Record<string, string>} changes Query parameters to set; an empty value removes the parameter. */
export function buildLink(changes) {
  const { project, query } = parseLocation();
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return `#/${project}${query.size ? `?${query}` : ''}`;
}

/**
 * Stores the input's value in the query parameter of the same name, until the signal is aborted.
 * @param {HTMLInputElement} input @param {AbortSignal} signal
 */
export function syncInputWithLocation(input, signal) {
  function readValue() {
    const value = parseLocation().query.get(input.name) ?? '';
    if (input.value !== value) input.value = value; // an assignment moves the caret
  }
  readValue();
  addEventListener('hashchange', readValue, { signal });
  input.addEventListener('input', () => location.replace(buildLink({ [input.name]: input.value })));
}
