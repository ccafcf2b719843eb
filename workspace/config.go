package workspace

import (
	"cmp"

	"rnws/internal/op"
)

// Config is a project's configuration from .rnws/config.json. A zero value selects the inferred or default setting.
type Config struct {
	Name         string            `json:"name"`
	Port         int               `json:"port"`
	Start        string            `json:"start"` // a shell command that replaces the start script
	Env          map[string]string `json:"env"`
	AppIDs       AppIDs            `json:"appIds"`
	WatchFolders []string          `json:"watchFolders"` // an absolute path after loading
	Retention    Retention         `json:"retention"`
	Diagnose     Thresholds        `json:"diagnose"`
	Suspend      SuspendSettings   `json:"suspend"`
	Redact       Redaction         `json:"redact"`
	Prepare      Preparation       `json:"prepare"`

	NetworkBodies []string `json:"networkBodies"` // URL substrings of the requests whose bodies are stored

	Services     map[string]Service `json:"services"`
	ReversePorts []int              `json:"reversePorts"` // host ports of backends that the user starts

	// EnvTemplates contains the values of Env that have placeholders, as written. In Env their ports are 0, except in
	// the result of Project.WithServicePorts.
	EnvTemplates map[string]string `json:"-"`
}

// AppIDs are the app's identifiers on each platform.
type AppIDs struct {
	Android string `json:"android"`
	IOS     string `json:"ios"`
}

// Preparation selects what `up` does for a new worktree. A nil field means true.
type Preparation struct {
	Dependencies  *bool `json:"dependencies"`
	IgnoredFiles  *bool `json:"ignoredFiles"`
	LockfileCheck *bool `json:"lockfileCheck"`
	MetroCache    *bool `json:"metroCache"`
}

// WithFallback returns p with each nil field taken from fallback.
func (p Preparation) WithFallback(fallback Preparation) Preparation {
	return Preparation{
		Dependencies:  cmp.Or(p.Dependencies, fallback.Dependencies),
		IgnoredFiles:  cmp.Or(p.IgnoredFiles, fallback.IgnoredFiles),
		LockfileCheck: cmp.Or(p.LockfileCheck, fallback.LockfileCheck),
		MetroCache:    cmp.Or(p.MetroCache, fallback.MetroCache),
	}
}

// IsEnabled returns the value of a field of Preparation.
func IsEnabled(setting *bool) bool { return setting == nil || *setting }

// Redaction customizes which key names are treated as secrets.
type Redaction struct {
	Names []string `json:"names"` // additional secret names
	Allow []string `json:"allow"` // names whose values are not redacted
}

// Retention limits the age and size of a project's store.
type Retention struct {
	MaxAge       op.Duration `json:"maxAge"`
	MaxMegabytes int         `json:"maxMegabytes"`
}
