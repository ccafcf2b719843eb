// The simulated phone's command line. README.md describes the interface.
import { parseArgs } from 'node:util';
import { performOnPhone, serveControl } from './device/control.js';
import { Phone } from './device/phone.js';
import { exit } from './device/report.js';

const USAGE_ERROR = 2;

const FLAGS = /** @type {const} */ ({
  port: { type: 'string' },
  name: { type: 'string', default: 'sdk_gphone64_x86_64 - 15 - API 35' },
  app: { type: 'string' },
  'android-id': { type: 'string', default: '5e1f0a7c3b9d2468' },
  'single-debugger': { type: 'boolean', default: false },
  lenient: { type: 'boolean', default: false },
  debugging: { type: 'boolean', default: false },
  'legacy-hermes': { type: 'boolean', default: false },
  'interrupt-fault': { type: 'boolean', default: false },
  'no-evaluate': { type: 'boolean', default: false },
  'hold-inspector': { type: 'boolean', default: false },
  control: { type: 'boolean', default: false },
});

function readOptions() {
  const { values } = parseArgs({ options: FLAGS });
  const port = Number(values.port);
  if (!Number.isInteger(port) || port < 1 || port > 65535)
    throw new Error(`--port must be a Metro port from 1 to 65535, got ${values.port}`);
  return {
    port,
    name: values.name,
    app: values.app,
    androidId: values['android-id'],
    singleDebugger: values['single-debugger'],
    lenient: values.lenient,
    debugging: values.debugging,
    legacyHermes: values['legacy-hermes'],
    interruptFault: values['interrupt-fault'],
    noEvaluate: values['no-evaluate'],
    holdInspector: values['hold-inspector'],
    control: values.control,
  };
}

/** @typedef {typeof FLAGS} Flags */
/** @typedef {ReturnType<typeof readOptions>} Options */

async function startPhone() {
  if (process.argv.some((arg) => arg.startsWith('--adb-port'))) {
    const { startDevice } = await import('./android/main.js');
    return startDevice(FLAGS);
  }
  const phone = new Phone(readOptions());
  if (phone.options.control) serveControl((command) => performOnPhone(phone, command));
}

try {
  await startPhone();
} catch (error) {
  console.error(`phone: ${/** @type {Error} */ (error).message}`);
  exit(USAGE_ERROR);
}
