package cache

import (
	"fmt"
	"strings"

	"rnws/internal/textfmt"
)

// Result reports whether an empty cache was seeded.
type Result struct {
	Seeded     bool     `json:"seeded"`
	EntryCount int      `json:"entries,omitempty"`
	Sources    []string `json:"sources,omitempty"` // names of the projects whose caches were read
	Reason     string   `json:"reason,omitempty"`  // reason why the cache was not seeded
}

// String formats the result as one line.
func (r Result) String() string {
	if !r.Seeded {
		return "Metro's cache starts cold: " + r.Reason
	}
	return fmt.Sprintf("Metro's cache starts with %s from %s", textfmt.FormatAgreement(r.EntryCount, "entry", "entries"), strings.Join(r.Sources, ", "))
}
