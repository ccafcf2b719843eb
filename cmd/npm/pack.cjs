// Builds the npm tarballs: rnws, and one package for each platform's binary. `make npm-pack` runs it.
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');

const repositoryRoot = path.join(__dirname, '..', '..');
const allPlatforms = ['darwin-arm64', 'darwin-x64', 'linux-arm64', 'linux-x64', 'win32-arm64', 'win32-x64'];
/** Go's names, where they differ from Node's. @type {Record<string, string>} */
const goNames = { win32: 'windows', x64: 'amd64' };

/** @param {string} relativePath */
function readJSON(relativePath) {
  return JSON.parse(fs.readFileSync(path.join(repositoryRoot, relativePath), 'utf8'));
}

/** @param {string} filePath @param {unknown} value */
function writeJSON(filePath, value) {
  fs.mkdirSync(path.dirname(filePath), { recursive: true });
  fs.writeFileSync(filePath, `${JSON.stringify(value, null, 2)}\n`);
}

const server = readJSON('server.json');
const { values: options } = parseArgs({
  options: {
    version: { type: 'string', default: '' },
    platforms: { type: 'string', default: '' },
    output: { type: 'string', default: path.join(repositoryRoot, 'dist', 'npm') },
  },
});
const version = options.version.replace(/^v/, '') || server.version;
const hostPlatform = `${process.platform}-${process.arch}`;
const platforms = options.platforms ? options.platforms.replace('host', hostPlatform).split(/[ ,]+/) : allPlatforms;
const outputDirectory = path.resolve(options.output);
const { RELEASE_OWNER: owner, RELEASE_REPOSITORY: repositoryName } = process.env;
const serverName = owner ? server.name.replace('OWNER', owner) : server.name;
const sharedFields = {
  version,
  license: 'MIT',
  repository: owner && repositoryName ? `github:${owner}/${repositoryName}` : undefined,
};

/**
 * Writes a tarball to outputDirectory.
 * @param {object} manifest the package.json
 * @param {(directory: string) => void} writeFiles adds the package's other files to directory
 */
function writeTarball(manifest, writeFiles) {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'rnws-pack-'));
  try {
    writeJSON(path.join(directory, 'package.json'), manifest);
    fs.copyFileSync(path.join(repositoryRoot, 'LICENSE'), path.join(directory, 'LICENSE'));
    writeFiles(directory);
    execFileSync('npm', ['pack', '--loglevel=error', '--pack-destination', outputDirectory], {
      cwd: directory,
      stdio: 'inherit',
    });
  } finally {
    fs.rmSync(directory, { recursive: true });
  }
}

/**
 * Returns the Unix time that identifies and orders this build: that of the commit, or the current time if the source is
 * not exactly a commit. Binaries with equal times share one supervisor, so different source must get a different time.
 */
function getSourceTime() {
  const runGit = (/** @type {string[]} */ ...args) => spawnSync('git', args, { cwd: repositoryRoot, encoding: 'utf8' });
  const { status: exitStatus, stdout: changedFiles } = runGit('status', '--porcelain');
  const isCommit = exitStatus === 0 && changedFiles === '';
  return isCommit ? Number(runGit('log', '-1', '--format=%ct').stdout) : Math.floor(Date.now() / 1000);
}

/** @param {string} platform such as linux-x64 @param {number} sourceTime */
function packBinary(platform, sourceTime) {
  const [system, cpu] = platform.split('-');
  const linkerFlags = `-s -w -X main.version=${version} -X rnws/supervisor/api.releaseCommitTime=${sourceTime}`;
  const manifest = {
    name: `rnws-${platform}`,
    description: `The rnws binary for ${platform}`,
    ...sharedFields,
    os: [system],
    cpu: [cpu],
    preferUnplugged: true, // Yarn cannot run a binary inside its zip archives
  };
  writeTarball(manifest, (directory) => {
    const binaryPath = path.join(directory, 'bin', system === 'win32' ? 'rnws.exe' : 'rnws');
    execFileSync('go', ['build', `-ldflags=${linkerFlags}`, '-o', binaryPath, './cmd/rnws'], {
      cwd: repositoryRoot,
      env: { ...process.env, CGO_ENABLED: '0', GOOS: goNames[system] ?? system, GOARCH: goNames[cpu] ?? cpu },
      stdio: 'inherit',
    });
  });
}

function packLauncher() {
  const plugin = readJSON('.claude-plugin/plugin.json');
  const manifest = {
    name: 'rnws',
    description: server.description,
    ...sharedFields,
    keywords: plugin.keywords,
    mcpName: serverName, // the MCP registry checks that this equals the name in server.json
    bin: { rnws: 'bin/rnws.cjs' },
    engines: readJSON('package.json').engines,
    optionalDependencies: Object.fromEntries(allPlatforms.map((platform) => [`rnws-${platform}`, version])),
  };
  const releasedServer = { ...server, name: serverName, version, packages: [{ ...server.packages[0], version }] };
  writeJSON(path.join(outputDirectory, 'server.json'), releasedServer);
  writeTarball(manifest, (directory) => {
    for (const [source, destination] of [
      ['cmd/npm/launcher.cjs', 'bin/rnws.cjs'],
      ['README.md', 'README.md'],
      ['CHANGELOG.md', 'CHANGELOG.md'],
      ['docs/config.schema.json', 'config.schema.json'],
      [plugin.skills, 'skills'],
    ]) {
      fs.cpSync(path.join(repositoryRoot, source), path.join(directory, destination), { recursive: true });
    }
    writeJSON(path.join(directory, 'server.json'), releasedServer);
    writeJSON(path.join(directory, '.claude-plugin', 'plugin.json'), {
      ...plugin,
      version,
      skills: undefined, // skills/ is the default
      mcpServers: { rnws: { command: 'npx', args: ['--yes', '--prefer-offline', `rnws@${version}`, 'mcp'] } },
    });
  });
}

const unknownPlatform = platforms.find((platform) => !allPlatforms.includes(platform));
if (unknownPlatform !== undefined) {
  throw new Error(
    `--platforms: expected host or some of ${allPlatforms.join(', ')}, got ${JSON.stringify(unknownPlatform)}`,
  );
}
if (!/^\d+\.\d+\.\d+(-[\w.-]+)?$/.test(version)) {
  throw new Error(`--version: expected a version such as 1.2.3, got ${JSON.stringify(version)}`);
}
fs.mkdirSync(outputDirectory, { recursive: true });
const sourceTime = getSourceTime();
for (const platform of platforms) packBinary(platform, sourceTime);
packLauncher();
