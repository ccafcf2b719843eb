package workspace

import (
	"cmp"
	"fmt"
	"time"

	"rnws/internal/op"
)

// SuspendSettings configure when an idle project is suspended. A zero value selects the next level's setting: the
// shared config's, the machine's, or the default.
type SuspendSettings struct {
	Enabled         *bool       `json:"enabled"`
	IdleTimeout     op.Duration `json:"idleTimeout"`
	PressureTimeout op.Duration `json:"pressureTimeout"` // replaces a longer IdleTimeout under memory pressure
}

// minSuspendTimeout rejects a timeout that would suspend a project between two commands.
const minSuspendTimeout = time.Second

// Resolve returns s with every field set, from machine or else the defaults.
func (s SuspendSettings) Resolve(machine SuspendSettings) SuspendSettings {
	return s.withFallback(machine).withFallback(SuspendSettings{
		Enabled: new(true), IdleTimeout: op.Duration(15 * time.Minute), PressureTimeout: op.Duration(2 * time.Minute),
	})
}

func (s SuspendSettings) withFallback(fallback SuspendSettings) SuspendSettings {
	return SuspendSettings{
		Enabled:         cmp.Or(s.Enabled, fallback.Enabled),
		IdleTimeout:     cmp.Or(s.IdleTimeout, fallback.IdleTimeout),
		PressureTimeout: cmp.Or(s.PressureTimeout, fallback.PressureTimeout),
	}
}

func (s SuspendSettings) validate() error {
	for key, timeout := range map[string]op.Duration{"idleTimeout": s.IdleTimeout, "pressureTimeout": s.PressureTimeout} {
		if timeout != 0 && time.Duration(timeout) < minSuspendTimeout {
			return fmt.Errorf(`"suspend.%s" must be at least %s, got %s`, key, minSuspendTimeout, time.Duration(timeout))
		}
	}
	return nil
}
