// The programs on the device's PATH.
import { createHash } from 'node:crypto';
import { createInterface } from 'node:readline';
import { am, dumpActivities } from './activities.js';
import { input } from './display/input.js';
import { DISPLAY_DUMPS, DISPLAY_PROGRAMS } from './display/programs.js';
import { logcat } from './logcat.js';
import { kill, METRIC_DUMPS, perfetto, readProcessStat } from './metrics.js';
import { dumpPackage, pm } from './packages.js';
import { dumpLocation, SETTINGS_PROGRAMS, SETTINGS_SERVICES } from './settings.js';
import { createFileWriter, defineSubcommands, Failure, resolvePath, runInput, runLine, runProgram } from './shell.js';

/** @import { Program } from "./shell.js" */

const BOOT_ID = '/proc/sys/kernel/random/boot_id';

/** @param {string[]} args */
const getOperands = (args) => args.filter((arg) => !arg.startsWith('-'));

/** @type {(program: string, path: string) => Failure} */
const createNotFoundError = (program, path) => new Failure(`${program}: ${path}: No such file or directory`);

/** @type {Record<string, Program>} */
export const COMMANDS = {
  am,
  pm,
  input,
  logcat,
  perfetto,
  kill,
  ...DISPLAY_PROGRAMS,
  ...SETTINGS_PROGRAMS,
  cmd: defineSubcommands('cmd', { package: pm, activity: am, ...SETTINGS_SERVICES }),
  dumpsys: defineSubcommands('dumpsys', {
    package: dumpPackage,
    activity: dumpActivities,
    location: dumpLocation,
    ...DISPLAY_DUMPS,
    ...METRIC_DUMPS,
  }),

  true: () => 0,
  false: () => 1,
  export: () => 0,
  exec: runProgram,
  sh: ([, line], context) => (line === undefined ? runInput(context) : runLine(line, context)),
  eval: (args, context) => runLine(args.join(' '), context),
  echo: (args, { print }) => print(`${args.join(' ')}\n`),

  getprop([name], { device: { properties }, print }) {
    if (name) return print(`${properties.get(name) ?? ''}\n`);
    for (const [key, value] of properties) print(`[${key}]: [${value}]\n`);
  },

  pidof([name], { device, print }) {
    const app = device.running.get(name);
    return app ? print(`${app.pid}\n`) : 1;
  },

  'run-as'([id, ...args], context) {
    const app = context.device.packages.get(id);
    if (!app) throw new Failure(`run-as: unknown package: ${id}`);
    if (app.host === 'release') throw new Failure(`run-as: package not debuggable: ${id}`);
    return runProgram(args, { ...context, home: app.home });
  },

  async cat(paths, context) {
    const { device, print, stdin } = context;
    if (paths.length === 0) for await (const data of stdin) print(data);
    for (const path of paths) {
      const virtualContent = path === BOOT_ID ? `${device.bootId}\n` : await readProcessStat(path, device);
      const content = virtualContent ?? device.files.read(resolvePath(path, context));
      if (content === undefined) throw createNotFoundError('cat', path);
      print(content);
    }
  },

  /** Reads installed APKs only. */
  sha256sum([path], { device, print }) {
    const app = [...device.packages.values()].find(({ apkPath }) => apkPath === path);
    if (!app) throw createNotFoundError('sha256sum', path);
    print(`${createHash('sha256').update(app.apk).digest('hex')}  ${path}\n`);
  },

  async tee(paths, context) {
    const writers = [...paths.map((path) => createFileWriter(path, context)), context.print];
    for await (const data of context.stdin) for (const write of writers) write(data);
  },

  /** Matches fixed strings only. */
  async grep(args, { stdin, print }) {
    let status = 1;
    for await (const line of createInterface({ input: stdin })) {
      if (!line.includes(getOperands(args)[0])) continue;
      print(`${line}\n`);
      status = 0;
    }
    return status;
  },

  mkdir(args, context) {
    for (const path of getOperands(args)) context.device.files.createDirectory(resolvePath(path, context));
  },

  mv([sourcePath, targetPath], context) {
    const { files } = context.device;
    const content = files.read(resolvePath(sourcePath, context));
    if (!content || !files.write(resolvePath(targetPath, context), content))
      throw createNotFoundError('mv', sourcePath);
    files.remove(resolvePath(sourcePath, context));
  },

  rm(args, context) {
    for (const path of getOperands(args)) {
      if (!context.device.files.remove(resolvePath(path, context)) && !args.includes('-f'))
        throw createNotFoundError('rm', path);
    }
  },
};
