package workspace

import (
	"cmp"
	"errors"
	"fmt"
)

// Thresholds are the limits beyond which `diagnose` reports a finding. A zero field selects the default.
type Thresholds struct {
	MinFPS              int `json:"minFps"`
	LongTaskMs          int `json:"longTaskMs"`
	SlowRequestMs       int `json:"slowRequestMs"`
	RepeatedRequests    int `json:"repeatedRequests"`
	UnnecessaryRenders  int `json:"needlessRenders"`
	HeapGrowthMegabytes int `json:"heapGrowthMegabytes"`
	StuckLoadingMs      int `json:"stuckLoadingMs"`
	MaxLoadPercent      int `json:"maxLoadPercent"`
}

// minLongTaskMs is the shortest task duration that runtimes report.
const minLongTaskMs = 50

// WithDefaults returns t with each zero field set to its default.
func (t Thresholds) WithDefaults() Thresholds {
	return t.withFallback(Thresholds{
		MinFPS: 45, LongTaskMs: minLongTaskMs, SlowRequestMs: 1000, RepeatedRequests: 5,
		UnnecessaryRenders: 20, HeapGrowthMegabytes: 30, StuckLoadingMs: 10_000, MaxLoadPercent: 100,
	})
}

func (t Thresholds) withFallback(fallback Thresholds) Thresholds {
	return Thresholds{
		cmp.Or(t.MinFPS, fallback.MinFPS), cmp.Or(t.LongTaskMs, fallback.LongTaskMs), cmp.Or(t.SlowRequestMs, fallback.SlowRequestMs),
		cmp.Or(t.RepeatedRequests, fallback.RepeatedRequests), cmp.Or(t.UnnecessaryRenders, fallback.UnnecessaryRenders),
		cmp.Or(t.HeapGrowthMegabytes, fallback.HeapGrowthMegabytes), cmp.Or(t.StuckLoadingMs, fallback.StuckLoadingMs),
		cmp.Or(t.MaxLoadPercent, fallback.MaxLoadPercent),
	}
}

func (t Thresholds) validate() error {
	switch {
	case min(t.MinFPS, t.LongTaskMs, t.SlowRequestMs, t.RepeatedRequests, t.UnnecessaryRenders, t.HeapGrowthMegabytes, t.StuckLoadingMs, t.MaxLoadPercent) < 0:
		return errors.New(`every threshold in "diagnose" must be 0 or greater`)
	case t.WithDefaults().LongTaskMs < minLongTaskMs:
		return fmt.Errorf(`"diagnose.longTaskMs" must be at least 50, since shorter tasks are not recorded; got %v`, t.LongTaskMs)
	default:
		return nil
	}
}
