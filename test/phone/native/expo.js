// `globalThis.expo`: the native core of Expo's modules, and the modules that Expo's default template needs.

import { app } from '../hermes/realm.js';
import { sendHttpRequest } from '../loopback.js';
import { reload } from './modules.js';
import { createAppPromise } from './tasks.js';

/** @import { Response } from "../loopback.js" */
/** @import { Value } from "../messages.js" */

class EventEmitter {
  /** @type {Map<string, Set<Function>>} */
  #listeners = new Map();

  /** @type {(name: string, listener: Function) => {remove: () => void}} */
  addListener(name, listener) {
    this.#listeners.set(name, (this.#listeners.get(name) ?? new Set()).add(listener));
    return { remove: () => this.removeListener(name, listener) };
  }

  /** @type {(name: string, listener: Function) => void} */
  removeListener(name, listener) {
    this.#listeners.get(name)?.delete(listener);
  }

  /** @param {string} name */
  removeAllListeners(name) {
    this.#listeners.delete(name);
  }

  /** @type {(name: string, ...args: unknown[]) => void} */
  emit(name, ...args) {
    for (const listener of [...(this.#listeners.get(name) ?? [])]) listener(...args);
  }
}

/** The HTTP response of each NativeResponse. @type {WeakMap<object, Response>} */
const responses = new WeakMap();

/**
 * Returns and clears the response's buffer, as Expo's native code does: a second read is empty.
 * @param {object} response
 */
function takeBody(response) {
  const httpResponse = responses.get(response);
  if (httpResponse) responses.set(response, { ...httpResponse, body: Buffer.alloc(0) });
  return httpResponse?.body ?? Buffer.alloc(0);
}

/** The base class of the responses of Expo's fetch, which replaces React Native's. */
class NativeResponse extends EventEmitter {
  get _rawHeaders() {
    return app.Object.entries(responses.get(this)?.headers ?? {});
  }
  get status() {
    return responses.get(this)?.status;
  }
  get statusText() {
    return responses.get(this)?.statusText;
  }
  get url() {
    return responses.get(this)?.url;
  }
  get redirected() {
    return responses.get(this)?.redirected;
  }
  text() {
    return createAppPromise(() => takeBody(this).toString());
  }
  arrayBuffer() {
    return createAppPromise(() => new app.Uint8Array(takeBody(this)).buffer);
  }
  /** Returning the body signals to Expo that the response is already complete. */
  startStreaming() {
    return createAppPromise(() => new app.Uint8Array(takeBody(this)));
  }
  cancelStreaming() {}
}

class NativeRequest {
  #response;
  #controller = new AbortController();

  /** @param {NativeResponse} response */
  constructor(response) {
    this.#response = response;
  }

  /**
   * @param {string} url
   * @param {{method: string, headers: [string, string][], redirect: string}} init
   * @param {Uint8Array | null} body
   */
  start(url, { method, headers, redirect }, body) {
    return createAppPromise(async () => {
      const response = await sendHttpRequest(url, {
        method,
        headers: Object.fromEntries(headers),
        body: body ?? undefined,
        signal: this.#controller.signal,
        manualRedirect: redirect !== 'follow',
      });
      responses.set(this.#response, response);
    });
  }

  cancel() {
    this.#controller.abort();
  }
}

const resolveLater = () => createAppPromise(() => {});

/** @param {Value} config The app's configuration, which a development build embeds. */
export function createExpoGlobal(config) {
  const modules = {
    ExponentConstants: { executionEnvironment: 'bare', manifest: JSON.stringify(config) },
    ExpoLinking: { getLinkingURL: () => null },
    ExpoFetchModule: { NativeRequest, NativeResponse },
    ExpoFontLoader: { getLoadedFonts: () => [], loadAsync: resolveLater },
    ExpoAsset: { downloadAsync: (/** @type {string} */ url) => createAppPromise(() => url) },
    ExpoUI: {},
    ExpoDevice: { isDevice: true, brand: 'google', manufacturer: 'Google', osName: 'Android', osVersion: '15' },
    ExpoHaptics: { impactAsync: resolveLater, notificationAsync: resolveLater, selectionAsync: resolveLater },
    ExpoImage: { Image: EventEmitter },
    ExpoRouter: { Material3Color: () => '#6750a4', Material3DynamicColor: () => '#6750a4' },
    ExpoSplashScreen: { preventAutoHideAsync: resolveLater, setOptions() {}, hide() {} },
    ExpoSystemUI: { setBackgroundColorAsync: resolveLater },
    ExpoWebBrowser: { openBrowserAsync: () => createAppPromise(() => ({ type: 'opened' })) },
  };
  return {
    EventEmitter,
    NativeModule: EventEmitter,
    SharedObject: EventEmitter,
    SharedRef: EventEmitter,
    getViewConfig: () => ({ validAttributes: {}, directEventTypes: {} }),
    reloadAppAsync: () => createAppPromise(reload),
    modules: Object.fromEntries(
      Object.entries(modules).map(([name, members]) => [name, Object.assign(new EventEmitter(), members)]),
    ),
  };
}
