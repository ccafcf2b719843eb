//go:build tools && linux

package soak

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"rnws/locks"
	"rnws/supervisor/api"
	"rnws/test/adbtest"
	"rnws/test/await"
	"rnws/test/fakemetro"
	"rnws/test/harness"
)

const (
	projectCount = 10
	phoneCount   = 4
	clientCount  = 8

	// appID is shared by all projects, as it is by the worktrees of one app.
	appID    = "com.example.app"
	diskSize = "96m"
)

// fixture contains the projects, phones and clients of a soak run.
type fixture struct {
	*harness.Env
	dir      string // the parent directory of all projects
	adb      *adbtest.Server
	phones   []*adbtest.Phone
	projects []*project
	clients  []*client
	decoys   map[locks.Identity]string // processes that rnws must not signal, with a description of each

	random           *rand.Rand
	faults, outcomes counter

	markerCount, reusedPIDCount int // both must be positive, or their checks would be vacuous
}

type project struct {
	*fakemetro.Project
	history                      readHistory
	hasService, suspendsWhenIdle bool
}

func (p *project) writeConfig() {
	config := fmt.Sprintf(`"appIds": {"android": %q},`, appID)
	if p.hasService {
		p.Write("api.js", []byte(apiServer))
		config += `"services": {"api": {"start": "node api.js"}}, "env": {"API_URL": "${services.api.url}"},`
	}
	if p.suspendsWhenIdle {
		config += `"suspend": {"idleTimeout": "2s"},`
	}
	p.Write(".rnws/config.json", []byte("{"+config+"}"))
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Env: harness.New(t), dir: t.TempDir(), random: rand.New(rand.NewPCG(*seed, 0)), decoys: map[locks.Identity]string{}}
	f.RequireNoError(unix.Mount("tmpfs", string(f.Home), "tmpfs", 0, "mode=700,size="+diskSize))
	raceDir := t.TempDir()
	t.Cleanup(func() {
		f.assertNoSupervisorErrors(raceDir)
		f.RequireNoError(unix.Unmount(string(f.Home), unix.MNT_DETACH))
	})
	f.adb = f.StartADB()
	f.Environ = append(f.Environ, "HOME="+f.adb.Home, "RNWS_IDLE_TAKEOVER=10s", "GORACE=log_path="+filepath.Join(raceDir, "race"))

	for i := range projectCount {
		behavior := fakemetro.Behavior{Inspector: filepath.Join(harness.GetRepoRoot(), harness.BareApp)}
		hasBigTree := i%4 == 0 // npm, a shell, Metro, and a child process in a new session
		if hasBigTree {
			behavior.Children = []string{"node"}
		}
		name := fmt.Sprint("app", i)
		fake := fakemetro.New(t, fakemetro.Options{Name: name, Dir: filepath.Join(f.dir, name), Behavior: behavior, NoScript: !hasBigTree})
		p := &project{Project: fake, hasService: i%3 == 1, suspendsWhenIdle: i == 2 || i == 7}
		p.writeConfig()
		f.projects = append(f.projects, p)
	}
	f.startDecoys()
	for range phoneCount {
		f.phones = append(f.phones, f.adb.StartPhone("--name", "Pixel 7", "--installed", appID+":bare"))
	}
	for i := range clientCount {
		c := &client{fixture: f, session: fmt.Sprint("client", i), random: rand.New(rand.NewPCG(*seed, uint64(i+1)))}
		c.agent.Store(f.StartAgent(f.dir))
		f.clients = append(f.clients, c)
	}
	t.Cleanup(f.saveLogsOnFailure)
	return f
}

// saveLogsOnFailure saves every project's logs and status after a failure.
func (f *fixture) saveLogsOnFailure() {
	if !f.T.Failed() {
		return
	}
	dir, err := os.MkdirTemp("", "rnws-soak-")
	f.RequireNoError(err)
	for _, p := range f.projects {
		text := f.Run(p.Root, "logs", "--calls", "--limit", "1000000").Stdout + f.Run(p.Root, "status", p.Root).Stdout
		f.RequireNoError(os.WriteFile(filepath.Join(dir, p.Name+".log"), []byte(text), 0o600))
	}
	f.T.Logf("saved the projects' logs in %s", dir)
}

// assertNoSupervisorErrors checks that raceDir contains no data race report, and that supervisor.log contains only
// disk-full errors.
func (f *fixture) assertNoSupervisorErrors(raceDir string) {
	supervisorLog, _ := os.ReadFile(api.LogPath(f.Home)) // the file is missing if no supervisor has started
	errorLines := slices.DeleteFunc(slices.Collect(strings.Lines(string(supervisorLog))), func(line string) bool {
		return strings.Contains(line, "no space left") || strings.Contains(line, "disk is full") || strings.Contains(line, "disk I/O error")
	})
	reportPaths, _ := filepath.Glob(filepath.Join(raceDir, "*"))
	for _, path := range reportPaths {
		report, _ := os.ReadFile(path)
		errorLines = append(errorLines, string(report))
	}
	if len(errorLines) > 0 {
		f.T.Errorf("expected no supervisor errors or data races, got:\n%.20000s", strings.Join(errorLines, ""))
	}
}

// waitUntilNoError waits until check returns nil. On a timeout it fails the test with the last error.
func (f *fixture) waitUntilNoError(check func() error) {
	f.T.Helper()
	f.waitUntil("the check passes", func() (any, bool) {
		err := check()
		return err, err == nil
	})
}

// waitUntil is Env.WaitUntil with the timeout of the -wait-timeout flag.
func (f *fixture) waitUntil(description string, poll func() (any, bool)) {
	f.T.Helper()
	await.UntilWithTimeout(f.T, description, *timeout, poll)
}

// counter counts occurrences by name. It is safe for concurrent use.
type counter struct {
	mu     sync.Mutex
	counts map[string]int
	total  int
}

func (c *counter) increment(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[name]++
	c.total++
}

func (c *counter) getCount(name string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counts[name]
}

func (c *counter) getTotal() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total
}

func (c *counter) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	lines := []string{fmt.Sprint(c.total)}
	for _, name := range slices.Sorted(maps.Keys(c.counts)) {
		lines = append(lines, fmt.Sprintf("%7d %s", c.counts[name], name))
	}
	return strings.Join(lines, "\n")
}
