package budget

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"rnws/internal/syncutil"
	"rnws/workspace"
)

// SizeLimiter enforces budgets.stateMegabytes on a state directory.
type SizeLimiter struct {
	home        workspace.Home
	enforceMu   syncutil.Mutex
	lastWarning atomic.Value // a string
}

// NewSizeLimiter returns a SizeLimiter for home.
func NewSizeLimiter(home workspace.Home) *SizeLimiter { return &SizeLimiter{home: home} }

// Eviction is an attempt to remove an entry.
type Eviction struct {
	Entry
	Bytes int64
	Err   error // nil if the entry was removed
}

// Enforce evicts entries until the state directory is within its limit. It calls listTiers only if the limit is
// exceeded, and evicts each tier, least recently used first, before the next one. An entry that is in use counts as
// evicted, so that nothing more valuable is removed in its place; a later call evicts it. With isDryRun it removes nothing.
func (l *SizeLimiter) Enforce(ctx context.Context, listTiers func() [][]Entry, isDryRun bool) (evictions []Eviction, err error) {
	if err := l.enforceMu.Lock(ctx); err != nil {
		return nil, err
	}
	defer l.enforceMu.Unlock()
	config, err := l.home.LoadMachineConfig()
	if err != nil {
		// The default limit may be lower than the user's, so nothing is evicted.
		l.lastWarning.Store(fmt.Sprintf("the state directory's size is not limited: %v", err))
		return nil, err
	}
	limitBytes := int64(config.Budgets.StateMegabytes) * humanize.MByte
	var usedBytes int64
	if limitBytes > 0 {
		usedBytes = l.measureHome()
	}
	var tiers [][]Entry
	if usedBytes > limitBytes {
		tiers = listTiers()
	}
	var inUseBytes int64
	for _, tier := range tiers {
		var tierEvictions []Eviction
		tierEvictions, usedBytes = evictEntries(ctx, tier, usedBytes, limitBytes, isDryRun)
		for _, eviction := range tierEvictions {
			if isInUse(eviction) {
				inUseBytes += eviction.Bytes
			}
		}
		tierEvictions = slices.DeleteFunc(tierEvictions, isInUse)
		evictions = append(evictions, tierEvictions...)
		if usedBytes > limitBytes && len(tierEvictions) > 0 && !isDryRun {
			usedBytes = l.measureHome() - inUseBytes // an eviction can free more than its path, and the next tier is more valuable
		}
	}
	if isDryRun || ctx.Err() != nil {
		return evictions, ctx.Err()
	}
	warning := ""
	if usedBytes > limitBytes {
		warning = fmt.Sprintf("the state directory uses %s, over its limit of %s, and nothing more can be removed: stop some projects, or raise budgets.stateMegabytes in %s",
			humanize.Bytes(uint64(usedBytes+inUseBytes)), humanize.Bytes(uint64(limitBytes)), l.home.Path("config.json"))
	}
	l.lastWarning.Store(warning)
	return evictions, nil
}

// GetWarning returns why the last call of Enforce did not meet the limit, or "".
func (l *SizeLimiter) GetWarning() string {
	warning, _ := l.lastWarning.Load().(string)
	return warning
}

func (l *SizeLimiter) measureHome() int64 {
	return MeasurePath(string(l.home) + string(filepath.Separator)).DiskBytes // the separator follows a symlinked home
}

func isInUse(eviction Eviction) bool { return errors.Is(eviction.Err, ErrInUse) }

func evictEntries(ctx context.Context, entries []Entry, usedBytes, limitBytes int64, isDryRun bool) (evictions []Eviction, remainingBytes int64) {
	for _, entry := range slices.SortedStableFunc(slices.Values(entries), func(a, b Entry) int { return a.LastUseTime.Compare(b.LastUseTime) }) {
		if usedBytes <= limitBytes || ctx.Err() != nil {
			break
		}
		eviction := Eviction{Entry: entry, Bytes: MeasurePath(entry.Path).DiskBytes}
		if eviction.Bytes == 0 {
			continue // an earlier eviction may have removed it
		}
		if !isDryRun {
			eviction.Err = entry.Evict(ctx)
		}
		if eviction.Err == nil || isInUse(eviction) {
			usedBytes -= eviction.Bytes
		}
		evictions = append(evictions, eviction)
	}
	return evictions, usedBytes
}
