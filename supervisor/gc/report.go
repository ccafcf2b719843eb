package gc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"rnws/workspace"
	"rnws/workspace/budget"
)

// Kind is the type of an Item.
type Kind string

// Values of Kind.
const (
	State     Kind = "state" // the entire state directory of a project
	Artifacts Kind = "artifacts"
	Build     Kind = "build"   // an entry of the native build cache
	Device    Kind = "device"  // an emulator or a simulator that rnws created
	Base      Kind = "base"    // a base checkout or a cached base result of `rnws diff`
	Evicted   Kind = "evicted" // removed to meet the size limit; Name describes the data
)

// CollectResult is the output of Collect.
type CollectResult struct {
	DryRun       bool   `json:"dryRun"`
	Bytes        int64  `json:"bytes"`
	FreedItems   []Item `json:"freed"`
	SkippedItems []Item `json:"kept"` // items that could not be checked or removed
}

// Item is data of one project that uses disk space.
type Item struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`
	Root   string `json:"root" redact:"-"`
	Path   string `json:"path" redact:"-"`
	Bytes  int64  `json:"bytes"`
	Files  int    `json:"files,omitempty"`
	Port   int    `json:"port,omitempty"`
	Device string `json:"device,omitempty"` // the label of a Device
	Reason string `json:"reason,omitempty"` // why the item was skipped
}

func (r *CollectResult) addEvictions(evictions []budget.Eviction) {
	for _, eviction := range evictions {
		item := Item{Kind: Evicted, Name: eviction.Description, Root: eviction.ProjectRoot, Path: eviction.Path, Bytes: eviction.Bytes}
		// A dry run has not removed the items that it has already listed.
		isListed := slices.ContainsFunc(r.FreedItems, func(listed Item) bool { return listed.Kind == State && workspace.IsWithin(item.Path, listed.Path) })
		if eviction.Err != nil {
			item.Reason = eviction.Err.Error()
			r.SkippedItems = append(r.SkippedItems, item)
		} else if !isListed {
			r.FreedItems = append(r.FreedItems, item)
			r.Bytes += item.Bytes
		}
	}
}

// Text returns the total, then one line per item.
func (r CollectResult) Text() string {
	lines := []string{"freed " + formatBytes(r.Bytes)}
	if len(r.FreedItems) == 0 {
		lines[0] = "nothing to free"
	} else if r.DryRun {
		lines[0] = "would free " + formatBytes(r.Bytes)
	}
	for _, item := range r.FreedItems {
		if item.Kind == Device {
			lines = append(lines, fmt.Sprintf("  %s: the device %s", item.Name, item.Device))
			continue
		}
		description := "logs and cache of the missing " + item.Root
		switch {
		case item.Kind == Artifacts:
			description = fmt.Sprintf("old artifacts (%d)", item.Files)
		case item.Kind == Base:
			description = item.Path
		case item.Kind == Evicted:
			description = "over the size limit"
		case item.Kind == Build:
			description = "from the native build cache"
		case item.Port != 0:
			description = fmt.Sprintf("port %d, %s", item.Port, description)
		}
		lines = append(lines, fmt.Sprintf("  %s, %s: %s", item.Name, formatBytes(item.Bytes), description))
	}
	for _, item := range r.SkippedItems {
		subject := fmt.Sprintf("the %s of %s", item.Kind, item.Name)
		if item.Kind == Evicted || item.Kind == Build {
			subject = item.Name
		}
		lines = append(lines, fmt.Sprintf("kept %s (%s, %s): %s", subject, cmp.Or(item.Root, item.Path), formatBytes(item.Bytes), item.Reason))
	}
	return strings.Join(lines, "\n")
}

func formatBytes(byteCount int64) string { return humanize.Bytes(uint64(byteCount)) }
