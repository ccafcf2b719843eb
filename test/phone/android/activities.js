// The activity manager's commands.
import { sendBroadcast } from './settings.js';
import { defineSubcommands, Failure } from './shell.js';

/** @import { Program } from "./shell.js" */

const LAUNCHER = 'com.android.launcher3/.Launcher';

/** @param {string[]} args */
export function parseIntent(args) {
  /** @type {Map<string, string>} */
  const options = new Map();
  /** Maps each extra's name to "OPTION VALUE". @type {Record<string, string>} */
  const extras = {};
  for (let index = 0; index < args.length; index++) {
    if (/^-[acdfnp]$/.test(args[index])) options.set(args[index], args[++index]);
    else if (/^--e[dfilsz]$/.test(args[index])) {
      extras[args[index + 1]] = `${args[index]} ${args[index + 2]}`;
      index += 2;
    } else if (!args[index].startsWith('-')) options.set(args[index].includes('/') ? '-n' : '-p', args[index]);
  }
  const component = options.get('-n');
  return { url: options.get('-d'), extras, component, id: component?.split('/')[0] ?? options.get('-p') };
}

/** @type {Program} */
function startActivity(args, { device, print, printError }) {
  const { url, extras, component, id } = parseIntent(args);
  const intent = `Intent { ${component ? `cmp=${component}` : `dat=${url} pkg=${id}`} }`;
  print(`Starting: ${intent}\n`);
  const matches = [...device.packages.values()].filter((app) =>
    component ? app.activity === component : url && (id ?? app.id) === app.id && app.canOpenUrl(url),
  );
  if (matches.length === 0 && component) {
    throw new Failure(`Error type 3\nError: Activity class {${component}} does not exist.`);
  }
  // Many Android releases exit with status 0 for this error.
  if (matches.length === 0) return printError(`Error: Activity not started, unable to resolve ${intent}\n`);

  const [app] = matches;
  const state = device.running.has(app.id) ? 'HOT' : 'COLD';
  const isAmbiguous = matches.length > 1;
  if (!isAmbiguous) device.open(app, { url, extras });
  const activity = isAmbiguous ? 'android/com.android.internal.app.ResolverActivity' : app.activity;
  if (args.includes('-W'))
    print(`Status: ok\nLaunchState: ${state}\nActivity: ${activity}\nTotalTime: 1\nWaitTime: 1\nComplete\n`);
}

export const am = defineSubcommands('am', {
  start: startActivity,
  broadcast: sendBroadcast,
  'force-stop': ([id], { device }) => device.stop(id),
});

/** @type {Program} */
export function dumpActivities(_, { device, print }) {
  print('ACTIVITY MANAGER ACTIVITIES (dumpsys activity activities)\n');
  for (const { app } of device.running.values()) print(`    * Hist  #0: ActivityRecord{7c1 u0 ${app.activity} t9}\n`);
  print(`  ResumedActivity: ActivityRecord{7c1 u0 ${device.foregroundApp?.app.activity ?? LAUNCHER} t9}\n`);
}
