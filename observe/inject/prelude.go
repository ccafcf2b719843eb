package inject

import (
	"sync"

	"rnws/internal/cdp"
	"rnws/locks"
)

// randomRunIDExpression computes a run ID without crypto.randomUUID, which Hermes lacks.
const randomRunIDExpression = `Date.now().toString(36)+Math.random().toString(36).slice(2)+Math.random().toString(36).slice(2)`

// Prelude is the code that an owned Metro adds to each native development bundle. It is stored in a
// file that the preload reads for every bundle, because Metro outlives the supervisor that started it.
type Prelude struct {
	path string

	mu              sync.Mutex       // guards startupSettings and the file
	startupSettings *StartupSettings // nil until SetStartupSettings
}

// preludeFile is the Prelude type of lifecycle/preload/prelude.cjs.
type preludeFile struct {
	First       string `json:"first"`
	BeforeEntry string `json:"beforeEntry"`
}

// NewPrelude returns a Prelude that is stored at path.
func NewPrelude(path string) *Prelude {
	return &Prelude{path: path}
}

// Write stores the prelude.
func (p *Prelude) Write() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.writeLocked()
}

// SetStartupSettings makes every later bundle apply settings before its entry module runs.
func (p *Prelude) SetStartupSettings(settings StartupSettings) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.startupSettings = &settings
	return p.writeLocked()
}

func (p *Prelude) writeLocked() error {
	source := formatEarlyInstall(randomRunIDExpression)
	if p.startupSettings != nil {
		source += ";\n" + formatInvocation("call", "configureStartupRequests", p.startupSettings)
	}
	content := preludeFile{First: formatStatement(startupLogBundle), BeforeEntry: formatStatement(source)}
	if storedContent, err := locks.ReadRecord[preludeFile](p.path); err == nil && storedContent == content {
		return nil // an atomic write syncs to disk, which would slow down opening each project
	}
	return locks.WriteRecord(p.path, content)
}

// formatStatement returns one line that runs source and never throws. Because of eval, the script's stack
// frames have no bundle URL, so neither LogBox nor a source map attributes them to the app.
func formatStatement(source string) string {
	return "try{(0,eval)(" + cdp.FormatLiteral(source) + ")}catch(_){}"
}
