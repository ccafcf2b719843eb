package preload

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/test/require"
)

// workersScript transforms 12 files with Metro's WorkerFarm on a machine with 8 cores, where Metro's default is 6
// workers. It then expires the idle timeout, and transforms 12 more.
const workersScript = `
	const [memoryGB, maxWorkers, usesThreads] = process.argv.slice(2);
	Object.assign(require('os'), { availableParallelism: () => 8, totalmem: () => memoryGB * 1e9 });
	const requireMetro = (name) => require(require('path').join(process.env.MODULES, name)).default;
	const defaultCount = requireMetro('metro-config/src/defaults/getMaxWorkers.js')();
	const WorkerFarm = requireMetro('metro/src/DeltaBundler/WorkerFarm.js');
	const timers = [], startTimer = setTimeout;
	globalThis.setTimeout = (callback, delay) => (timers.push(callback), startTimer(callback, delay));
	const config = { maxWorkers: Number(maxWorkers) || defaultCount, projectRoot: process.cwd(), transformer: { unstable_workerThreads: usesThreads === 'true' }, reporter: { update() {} } };
	const farm = new WorkerFarm(config, { transformerPath: process.cwd() + '/transformer.js', transformerConfig: {} });
	globalThis.setTimeout = startTimer;
	process.env.ADDED_LATER = 'yes';
	const transformFiles = async () => {
		const results = await Promise.all(Array.from({ length: 12 }, (_, i) => farm.transform(i + '.js', {}, Buffer.from(''))));
		if (results.some(({ result }, i) => result.name !== i + '.js' || result.variable)) throw new Error(JSON.stringify(results));
		return new Set(results.map(({ result }) => result.workerID));
	};
	transformFiles().then(async (firstIDs) => {
		for (const expire of timers) expire();
		const retainedIDs = [...(await transformFiles())].filter((id) => firstIDs.has(id));
		console.log(JSON.stringify({ used: firstIDs.size, retained: retainedIDs.length }));
		await farm.kill();
	});`

const workersTransformer = `exports.transform = async (_config, _root, name) => ({ name, workerID: process.pid + ':' + require('worker_threads').threadId, variable: process.env.ADDED_LATER });`

type workerCounts struct{ Used, Retained int }

func TestTransformWorkersAreSharedAmongBundlingMetros(t *testing.T) {
	modulesDir, err := filepath.Abs("../../demo-expo/node_modules")
	require.NoError(t, err)
	for name, testCase := range map[string]struct {
		bundlingCount, idleCount, memoryGB, maxWorkers int
		metroConfig, message                           string
		usesThreads                                    bool
		expected                                       workerCounts
	}{
		"a single Metro with little memory": {memoryGB: 4, expected: workerCounts{6, 6}},
		"another Metro is idle":             {idleCount: 1, memoryGB: 64, expected: workerCounts{6, 1}},
		"cores are the limit":               {bundlingCount: 1, memoryGB: 64, expected: workerCounts{3, 1}, message: "2 projects are bundling, so this Metro uses 3 of 6"},
		"workers are threads":               {bundlingCount: 1, memoryGB: 64, usesThreads: true, expected: workerCounts{3, 1}},
		"memory is the limit":               {bundlingCount: 1, memoryGB: 8, expected: workerCounts{2, 1}},
		"more Metros than workers":          {bundlingCount: 9, memoryGB: 64, expected: workerCounts{1, 1}},
		"the user's setting":                {bundlingCount: 9, memoryGB: 64, maxWorkers: 2, expected: workerCounts{2, 2}},
		"a setting equal to the default":    {bundlingCount: 9, memoryGB: 64, metroConfig: "config.maxWorkers = 6", expected: workerCounts{6, 6}},
	} {
		t.Run(name, func(t *testing.T) {
			projectsDir := t.TempDir()
			stateDir := filepath.Join(projectsDir, "own")
			require.NoError(t, WriteModules(stateDir))
			require.NoError(t, os.WriteFile(filepath.Join(stateDir, "transformer.js"), []byte(workersTransformer), 0o600))
			require.NoError(t, os.WriteFile(filepath.Join(stateDir, "metro.config.js"), []byte(testCase.metroConfig), 0o600))
			clockTime := time.Now()
			for i := range testCase.bundlingCount + testCase.idleCount {
				backlogTime := clockTime
				if i < testCase.idleCount {
					backlogTime = clockTime.Add(-time.Minute)
				}
				markerPath := filepath.Join(projectsDir, strconv.Itoa(i), "metro.workers")
				require.NoError(t, os.Mkdir(filepath.Dir(markerPath), 0o700))
				require.NoError(t, os.WriteFile(markerPath, []byte(strconv.Itoa(os.Getpid())), 0o600))
				require.NoError(t, os.Chtimes(markerPath, backlogTime, backlogTime))
			}
			freezeClock := "globalThis.Date = class extends Date { constructor() { super(" + strconv.FormatInt(clockTime.UnixMilli(), 10) + ") } };"
			cmd := exec.CommandContext(t.Context(), "node", "-r", "./preload/index.cjs", "-", strconv.Itoa(testCase.memoryGB), strconv.Itoa(testCase.maxWorkers), strconv.FormatBool(testCase.usesThreads))
			cmd.Stdin = strings.NewReader(freezeClock + workersScript)
			cmd.Dir = stateDir
			cmd.Env = append(os.Environ(), `RNWS_METRO={"port":1,"shared":[]}`, "MODULES="+modulesDir)
			output, err := cmd.CombinedOutput()
			var actual workerCounts
			_ = json.Unmarshal(output[max(0, strings.LastIndex(string(output), "{")):], &actual) // a zero value fails below
			if err != nil || actual != testCase.expected || !strings.Contains(string(output), testCase.message) {
				t.Errorf("expected %+v and the message %q, got error %v and:\n%s", testCase.expected, testCase.message, err, output)
			}
		})
	}
}
