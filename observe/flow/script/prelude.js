// Maestro's script globals, for goja. The file evaluates to the function below.

/**
 * @typedef {{method?: string, body?: unknown, headers?: object, multipartForm?: object}} RequestOptions
 * @param {(requestJSON: string) => string} sendRequest
 * @param {(name: string, args: string[]) => unknown} callFaker
 * @param {(message: string) => void} addLog
 */
(sendRequest, callFaker, addLog) => {
  // Captured now, since a script may replace them.
  const { parse, stringify } = JSON;
  const { assign, entries, fromEntries } = Object;
  const toText = String;
  // biome-ignore lint/security/noGlobalEval: an indirect eval keeps var declarations and discards const ones, so that a script can run twice.
  const evaluate = eval;
  const globals = /** @type {Record<string, unknown>} */ (globalThis);

  /** @param {object} object @param {(value: any) => unknown} convert */
  const mapValues = (object, convert) => fromEntries(entries(object).map(([key, value]) => [key, convert(value)]));

  /** @param {string} method @param {unknown} url @param {RequestOptions} [options] */
  function request(method, url, options) {
    const { body, headers, multipartForm } = options ?? {};
    if (body != null && typeof body !== 'string')
      throw new TypeError('body must be a string; use JSON.stringify(body)');
    const form = multipartForm && mapValues(multipartForm, (part) => (part?.filePath ? part : { value: toText(part) }));
    return parse(
      sendRequest(stringify({ method, url: toText(url), body, headers: mapValues(headers ?? {}, toText), form })),
    );
  }

  /** @type {Record<string, (url: unknown, options?: RequestOptions) => unknown>} */
  const http = { request: (url, options) => request(options?.method ?? 'GET', url, options) };
  for (const method of ['get', 'post', 'put', 'delete']) http[method] = (url, options) => request(method, url, options);

  /** @param {(name: string, args: unknown[]) => unknown} call Handles every method call on the returned proxy. */
  const createProxy = (call) =>
    new Proxy(
      {},
      {
        get:
          (_, name) =>
          /** @param {unknown[]} args */
          (...args) =>
            call(toText(name), args),
      },
    );

  /** @param {string} name @param {unknown[]} args */
  const generate = (name, args) => callFaker(name, args.flat().map(toText));
  // faker.numerify('##') generates a value. faker.name() returns a provider.
  const faker = createProxy((name, args) =>
    args.length > 0
      ? generate(name, args)
      : createProxy((method, methodArgs) => generate(`${name}.${method}`, methodArgs)),
  );

  /** @param {unknown} value */
  function formatValue(value) {
    try {
      return typeof value === 'object' && !(value instanceof Error) ? stringify(value) : toText(value);
    } catch {
      return toText(value); // the value is circular
    }
  }

  /** @param {unknown[]} values */
  const log = (...values) => addLog(values.map(formatValue).join(' '));
  const maestro = {};
  assign(globals, {
    http,
    faker,
    maestro,
    output: {},
    json: parse,
    console: { log, info: log, warn: log, error: log, debug: log },
    /** @param {number} x @param {number} y */
    relativePoint: (x, y) => `${Math.ceil(x * 100)}%,${Math.ceil(y * 100)}%`,
  });

  /** @param {string} code @param {string[] | null} names @param {object} variables @param {object} facts */
  return (code, names, variables, maestroProperties) => {
    try {
      for (const name of names ?? []) if (!(name in globals)) globals[name] = undefined;
      assign(globals, variables);
      assign(maestro, maestroProperties);
      return `=${toText(evaluate(code))}`;
    } catch (error) {
      return `!${toText(error).replace(/^GoError: /, '')}`;
    }
  };
};
