package cache

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"rnws/locks"
)

var errConfigChanged = errors.New("its configuration has changed since its Metro started")

// cacheMetadata records the inputs with which a cache's entries were built. A sibling's current files may differ from
// them.
type cacheMetadata struct {
	FileDigests       map[string]string `json:"files"`
	EnvironmentDigest string            `json:"environment"`
	LastModified      time.Time         `json:"edited"`
	ValidSince        time.Time         `json:"since"` // older entries were built with other inputs
	WasReset          bool              `json:"reset"` // at least one start of this project used --reset-cache
	StartTime         time.Time         `json:"startTime"`

	// EvaluationDigests are the digests of the evaluated config. The stored values are from the previous start,
	// because the metadata is written before Metro evaluates its config.
	EvaluationDigests map[string]string `json:"evaluated"`
}

func getMetadataPath(tempDir string) string { return filepath.Join(tempDir, "metro-cache.json") }

// readMetadata returns the stored metadata, updated with the evaluation of the latest start. On error, no entry may be
// used as a seed and only WasReset is valid.
func readMetadata(tempDir string) (cacheMetadata, error) {
	metadata, err := locks.ReadRecord[cacheMetadata](getMetadataPath(tempDir))
	if err != nil || metadata.StartTime.IsZero() {
		return metadata, errors.New("the config of its last start was not recorded")
	}
	latestEvaluation, err := readEvaluation(tempDir)
	if err != nil {
		return metadata, err
	}
	if latestEvaluation.isModifiedAfter(metadata.StartTime) {
		return metadata, errConfigChanged
	}
	if !maps.Equal(metadata.EvaluationDigests, latestEvaluation.Digests) {
		metadata.ValidSince = metadata.StartTime
		metadata.EvaluationDigests = latestEvaluation.Digests
	}
	return metadata, nil
}

// findDifference returns the name of a file, or "environment", whose digest differs from that in otherMetadata, or "".
func (m cacheMetadata) findDifference(otherMetadata cacheMetadata) string {
	name := findDifferentKey(m.FileDigests, otherMetadata.FileDigests)
	if name == "" && m.EnvironmentDigest != otherMetadata.EnvironmentDigest {
		return "environment"
	}
	return name
}

// findDifferentKey returns a key whose value differs between the maps, or "".
func findDifferentKey(a, b map[string]string) string {
	for _, digests := range []map[string]string{a, b} {
		for _, name := range slices.Sorted(maps.Keys(digests)) {
			if a[name] != b[name] {
				return name
			}
		}
	}
	return ""
}
