#!/usr/bin/env node
// A stand-in for the Android SDK's emulator, which runs the simulated phone. fakeemulator.go documents its behavior.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { createInterface } = require('node:readline');
const { setTimeout: sleep } = require('node:timers/promises');

/** @typedef {{pid: number, avd: string, consolePort: number, isReadOnly: boolean, args: string[]}} Instance */

const settingsFile = path.join(__dirname, 'settings.json');
const instancesDirectory = path.join(__dirname, 'instances');
const instanceFile = path.join(instancesDirectory, `${process.pid}.json`);
/** @type {{avds: string[], phone: string, phoneFlags: string[], defaultPort: number}} */
const settings = JSON.parse(fs.readFileSync(settingsFile, 'utf8'));
const args = process.argv.slice(2);

/** @param {string} name */
const getOption = (name) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);

/** @type {(message: string) => never} */
function exitWithError(message) {
  console.log(message);
  process.exit(1);
}

/** @param {number} pid */
function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** @returns {Instance[]} */
function listInstances() {
  return fs.readdirSync(instancesDirectory).flatMap((name) => {
    const isRunning = name.endsWith('.json') && isAlive(Number.parseInt(name, 10));
    return isRunning ? [JSON.parse(fs.readFileSync(path.join(instancesDirectory, name), 'utf8'))] : [];
  });
}

/** Waits while the test blocks step. @param {string} step */
async function waitWhileBlocked(step) {
  while (fs.existsSync(path.join(__dirname, `block-${step}`))) {
    fs.writeFileSync(path.join(__dirname, `reached-${step}`), '');
    await sleep(20);
  }
}

/** Registers instance. Two instances of one AVD can run only if both are read-only. @param {Instance} instance */
function lockAvd(instance) {
  if (!settings.avds.includes(instance.avd)) exitWithError(`ERROR   | Unknown AVD name [${instance.avd}]`);
  const siblings = listInstances().filter(({ avd }) => avd === instance.avd);
  if (siblings.length > 0 && !instance.isReadOnly)
    exitWithError('FATAL   | Running multiple emulators with the same AVD is an experimental feature.');
  if (siblings.some(({ isReadOnly }) => !isReadOnly))
    exitWithError(
      'ERROR   | Another emulator instance is running. Please close it or run all emulators with -read-only flag.',
    );
  fs.writeFileSync(`${instanceFile}.tmp`, JSON.stringify(instance));
  fs.renameSync(`${instanceFile}.tmp`, instanceFile);
}

/** Starts the phone, which exits when its input closes. @param {Instance} instance */
async function startPhone({ avd, consolePort }) {
  // Instances of one AVD resume one snapshot, so they have the same ANDROID_ID and boot id.
  const identityFlags = ['--avd', avd, '--android-id', Buffer.from(avd).toString('hex'), '--boot-id', `boot-${avd}`];
  const flags = ['--adb-port', String(consolePort + 1), '--control', ...identityFlags, ...settings.phoneFlags];
  const phone = spawn(process.execPath, [settings.phone, ...flags], { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface({ input: phone.stdout });
  lines.on('line', (line) => {
    if (JSON.parse(line).event === 'violation') fs.appendFileSync(path.join(__dirname, 'violations'), `${line}\n`);
  });
  phone.on('exit', stop);
  await once(lines, 'line');
}

/** Announces adbPort to the adb server, which then lists the device as emulator-PORT. @param {number} adbPort */
function notifyAdbServer(adbPort) {
  const request = `host:emulator:${adbPort}`;
  const socket = net.connect(Number(process.env.ANDROID_ADB_SERVER_PORT), '127.0.0.1');
  socket.on('error', () => {}); // the test may have stopped the server
  socket.resume().write(request.length.toString(16).padStart(4, '0') + request);
}

async function stop() {
  await waitWhileBlocked('stop');
  process.exit(0);
}

async function runEmulator() {
  const avd = getOption('-avd') ?? args[0].replace(/^@/, '');
  const consolePort = Number.parseInt(getOption('-ports') ?? String(settings.defaultPort), 10);
  const instance = { pid: process.pid, avd, consolePort, isReadOnly: args.includes('-read-only'), args };
  process.on('SIGTERM', stop).on('SIGINT', stop);
  // Exits if the test was killed and its directory has been deleted.
  setInterval(() => fs.existsSync(settingsFile) || process.exit(1), 1000);
  lockAvd(instance);
  await waitWhileBlocked('boot');
  await once(net.createServer((socket) => socket.destroy()).listen(consolePort, '127.0.0.1'), 'listening');
  await startPhone(instance);
  // adb ignores an announcement until it has removed the port's previous device, and with ADB_EMU=0 it never retries.
  notifyAdbServer(consolePort + 1);
  setInterval(notifyAdbServer, 1000, consolePort + 1);
}

if (args[0] === '-list-avds') console.log(['INFO    | Storing crashdata', ...settings.avds].join('\n'));
else runEmulator().catch((error) => exitWithError(`ERROR   | ${error.message}`));
