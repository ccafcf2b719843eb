import { buildUrl, subscribe } from './api.js';
import { h, renderIfChanged, renderNotice, renderPill, setChildren } from './dom.js';
import { createVideoDecoder } from './video.js';

const TONES = { live: 'good', connecting: 'warn', blocked: 'bad', off: '' };
const TITLES = { connecting: 'Connecting', blocked: 'No verified device', off: 'The mirror is off' };

/** @param {string} project @param {AbortSignal} signal @returns {Pane} */
export function createMirrorPane(project, signal) {
  const heading = h('h2', 'grow clip', 'Mirror');
  const status = h('span', { role: 'status' });
  const canvas = h('canvas', { hidden: true, role: 'img', ariaLabel: "The device's screen" });
  const message = h('div');
  const route = h('span', { className: 'route clip', hidden: true });
  let streamController = new AbortController();
  /** @type {string | undefined} */
  let currentDevice;

  /** @param {MirrorState} mirror */
  function showState({ state, reason, next }) {
    setChildren(status, renderPill(`mirror ${state}`, TONES[state], reason));
    setChildren(message, state !== 'live' && renderNotice(TITLES[state], reason, next));
    canvas.hidden = true; // the canvas stays hidden until the first frame of this state arrives
    route.hidden = true;
  }

  /** @param {ImageBitmap | VideoFrame} frame @param {boolean} isCurrent */
  function drawFrame(frame, isCurrent) {
    if (isCurrent) {
      canvas.width = 'displayWidth' in frame ? frame.displayWidth : frame.width;
      canvas.height = 'displayHeight' in frame ? frame.displayHeight : frame.height;
      canvas.getContext('2d')?.drawImage(frame, 0, 0);
      canvas.hidden = false;
    }
    frame.close();
  }

  /** @param {string} device @param {boolean} usesScreenshots */
  function startStream(device, usesScreenshots) {
    streamController.abort();
    streamController = new AbortController();
    const streamSignal = AbortSignal.any([signal, streamController.signal]);
    let stateController = new AbortController();
    /** @type {(bytes: ArrayBuffer) => void} */
    let handleData = () => {};

    /** @param {MirrorState} mirror */
    function enterState(mirror) {
      stateController.abort();
      stateController = new AbortController();
      const stateSignal = AbortSignal.any([streamSignal, stateController.signal]);
      const showFrame = (/** @type {ImageBitmap | VideoFrame} */ frame) => drawFrame(frame, !stateSignal.aborted);
      showState(mirror);
      handleData =
        mirror.format === 'h264'
          ? createVideoDecoder(showFrame, () => startStream(device, true), stateSignal)
          : (bytes) => createImageBitmap(new Blob([bytes])).then(showFrame, () => {});
    }

    enterState({ state: 'connecting' });
    subscribe(
      () => buildUrl(`${project}/mirror`, { device, stills: usesScreenshots }),
      streamSignal,
      (payload) => {
        if (streamSignal.aborted) return;
        if (payload instanceof ArrayBuffer) handleData(payload);
        else enterState(payload);
      },
      () => enterState({ state: 'connecting', reason: 'Waiting for the supervisor.' }),
    );
  }

  return {
    element: h(
      'section',
      { className: 'pane panel mirror', ariaLabel: 'Mirror' },
      h('div', 'bar line', heading, status),
      h('div', 'glass', canvas, message, route),
    ),
    update({ card, device }) {
      if (device !== currentDevice) startStream(device, false);
      currentDevice = device;
      const title = card.bindings?.find((binding) => binding.device === device)?.name ?? 'Mirror';
      renderIfChanged(heading, title, () => title);
      const currentRoute = card.routes?.[device];
      renderIfChanged(route, currentRoute, () => currentRoute);
      route.hidden = canvas.hidden || !currentRoute;
    },
  };
}
