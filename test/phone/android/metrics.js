// The programs and files that report an app's performance.
import { text } from 'node:stream/consumers';
import { getUptimeNs, REFRESH_NS } from '../vitals.js';
import { encodePerfettoTrace } from './perfetto-trace.js';
import { Failure } from './shell.js';

/** @import { Vitals } from "../vitals.js" */
/** @import { Device } from "./device.js" */
/** @import { Context, Program } from "./shell.js" */

/** @typedef {(args: string[], context: Context) => Promise<void>} AsyncProgram */

/** @type {(device: Device, name: string | undefined) => Promise<(Vitals & {pid: number, id: string}) | undefined>} */
async function measureApp(device, name) {
  const app = [...device.running.values()].find(({ pid, app: { id } }) => name === id || name === String(pid));
  if (!app?.hasBooted) return undefined;
  // The app can stop while the command is pending.
  const vitals = /** @type {Vitals | undefined} */ (await app.sendCommand({ do: 'vitals' }).catch(() => undefined));
  return vitals && { ...vitals, pid: app.pid, id: app.app.id };
}

function formatUptimeLine() {
  const ms = Math.round(getUptimeNs() / 1e6);
  return `Uptime: ${ms} Realtime: ${ms}\n`;
}

/** @type {Record<string, Program>} */
export const METRIC_DUMPS = {
  async gfxinfo([name, detail], { device, print }) {
    const app = await measureApp(device, name);
    if (!app) return print(`No process found for: ${name}\n`);
    const { frames, janky } = app.totals;
    print(
      `Applications Graphics Acceleration Info:\n${formatUptimeLine()}\n** Graphics info for pid ${app.pid} [${app.id}] **\n\n`,
    );
    print(
      `Total frames rendered: ${frames}\nJanky frames: ${janky} (${((100 * janky) / (frames || 1)).toFixed(2)}%)\n`,
    );
    if (detail !== 'framestats') return;
    const rows = app.frames.map(({ due, done }) => `0,${due},${due},${REFRESH_NS},${due},${done},\n`).join('');
    print(
      `---PROFILEDATA---\nFlags,IntendedVsync,Vsync,FrameInterval,FrameStartTime,FrameCompleted,\n${rows}---PROFILEDATA---\n`,
    );
  },

  async meminfo(args, { device, print }) {
    const app = await measureApp(device, args.at(-1));
    if (!app) return print(`No process found for: ${args.at(-1)}\n`);
    const kB = Math.round(app.residentBytes / 1024);
    print(
      `Applications Memory Usage (in Kilobytes):\n${formatUptimeLine()}\n** MEMINFO in pid ${app.pid} [${app.id}] **\n`,
    );
    print(` App Summary\n           TOTAL PSS:   ${kB}            TOTAL RSS:   ${kB}\n`);
  },

  display: (_, { print }) =>
    print(`  DisplayDeviceInfo{"Built-in Screen": renderFrameRate ${(1e9 / REFRESH_NS).toFixed(1)}, state ON}\n`),
};

/** @type {(path: string, device: Device) => Promise<string | undefined>} */
export async function readProcessStat(path, device) {
  const app = await measureApp(device, /^\/proc\/(\d+)\/stat$/.exec(path)?.[1]);
  const toClockTicks = (/** @type {number} */ microseconds) => Math.floor(microseconds / 10_000);
  return (
    app &&
    `${app.pid} (${app.id.slice(-15)}) S 1 1 0 0 -1 0 0 0 0 0 ${toClockTicks(app.cpu.user)} ${toClockTicks(app.cpu.system)} 0 0\n`
  );
}

/** The function that finishes each running trace, by pid. @type {Map<string, () => Promise<void>>} */
const traces = new Map();
let lastTracerPid = 30000;

/** @type {AsyncProgram} */
export const perfetto = async (args, { device, stdin, print }) => {
  const name = /atrace_apps: "(.*)"/.exec(await text(stdin))?.[1];
  if (!name || !args.includes('--background'))
    throw new Failure('perfetto: requires --background and a config that specifies an app');
  const startNs = getUptimeNs();
  traces.set(String(++lastTracerPid), async () => {
    const app = await measureApp(device, name);
    const frames = (app?.frames ?? []).filter(({ due }) => due >= startNs);
    device.files.write(args[args.indexOf('-o') + 1], encodePerfettoTrace(name, app?.pid ?? 0, frames));
  });
  print(`${lastTracerPid}\n`);
};

/** Only perfetto processes can be signaled. @type {AsyncProgram} */
export const kill = async ([signal, pid]) => {
  const finishTrace = traces.get(pid);
  if (!finishTrace) throw new Failure(`kill: ${pid}: No such process`);
  if (signal === '-0') return;
  await finishTrace();
  traces.delete(pid);
};
