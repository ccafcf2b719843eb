package workspace

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"rnws/internal/panics"
	"rnws/locks"
)

// minIndexedDirectories is the size of a checkout below which a scan is as fast as the validation of an index.
const minIndexedDirectories = 30

// scanIndex lists the directories in which a complete scan of a checkout found something. While the files that the scan
// read are unchanged, a scan of only those directories has the same result. Checking a file's state takes about a
// fifth of the time of reading it.
type scanIndex struct {
	ResultDirs []string `json:"results"` // the apps and the nested checkouts
	InputPaths []string `json:"inputs"`  // relative to the checkout's root, unless outside it
	Digest     string   `json:"digest"`  // of the states of InputPaths
}

// GetScanIndexDir returns the directory of the indexes that speed up Home.Discover. It may be removed at any time.
func (h Home) GetScanIndexDir() string { return h.Path("scans") }

// Discover is the function Discover, with a stored index of each large worktree other than the one that contains dir.
func (h Home) Discover(dir string) (*Workspace, error) {
	return (&scanner{indexDir: h.GetScanIndexDir()}).discoverFromPath(dir)
}

// scanOtherWorktrees scans the other worktrees of the repository of current in parallel. It returns nil if s has no
// indexDir.
func (s *scanner) scanOtherWorktrees(current checkout, targetDir string) map[checkout]*scanResult {
	if s.indexDir == "" {
		return nil
	}
	var mu sync.Mutex
	var tasks errgroup.Group
	tasks.SetLimit(runtime.GOMAXPROCS(0))
	scans := map[checkout]*scanResult{}
	for _, worktree := range s.listWorktrees(current) {
		if IsWithin(targetDir, worktree.root) { // targetDir affects the scan of this worktree
			continue
		}
		worktreeScanner := scanner{indexDir: s.indexDir, worktreesByRepo: maps.Clone(s.worktreesByRepo)}
		tasks.Go(panics.Wrap(func() error {
			scan := worktreeScanner.scanCheckoutWithIndex(worktree)
			mu.Lock()
			defer mu.Unlock()
			scans[worktree] = scan
			return nil
		}))
	}
	_ = tasks.Wait() // the caller scans a worktree that is missing after a panic
	return scans
}

func (s *scanner) scanCheckoutWithIndex(worktree checkout) *scanResult {
	indexPath := filepath.Join(s.indexDir, ShortHash(worktree.root)+".json")
	scan := &scanResult{checkout: worktree, scanner: s}
	if index, err := locks.ReadRecord[scanIndex](indexPath); err == nil && index.isCurrent(worktree.root) {
		scan.index = &index
		scan.visitRoot()
	} else {
		s.tracksVersions = true
		scan.visitRoot()
		s.tracksVersions = false
		if scan.directoryCount >= minIndexedDirectories && len(scan.warnings) == 0 && !s.hasUnstableFile {
			_ = locks.WriteRecord(indexPath, newScanIndex(scan)) // without an index, the next scan is complete too
		}
	}
	scan.identifyProjects()
	return scan
}

func newScanIndex(scan *scanResult) (index scanIndex) {
	for _, project := range scan.listCandidates() {
		index.ResultDirs = append(index.ResultDirs, project.Root)
	}
	for _, nestedCheckout := range scan.nestedCheckouts {
		index.ResultDirs = append(index.ResultDirs, nestedCheckout.root)
	}
	var states []fileState
	for _, version := range scan.scanner.versions {
		path := version.path
		if IsWithin(path, scan.root) {
			path = getRelativePath(scan.root, path)
		}
		index.InputPaths = append(index.InputPaths, path)
		states = append(states, version.state)
	}
	index.Digest = hashFileStates(scan.root, states)
	return index
}

func (index *scanIndex) isCurrent(root string) bool {
	states := make([]fileState, len(index.InputPaths))
	for i, path := range index.InputPaths {
		if !filepath.IsAbs(path) {
			path = root + string(filepath.Separator) + path
		}
		states[i] = readFileState(path)
	}
	return index.Digest == hashFileStates(root, states)
}

// leadsToResult reports whether dir is one of ResultDirs or an ancestor of one.
func (index *scanIndex) leadsToResult(dir string) bool {
	return slices.ContainsFunc(index.ResultDirs, func(resultDir string) bool { return IsWithin(resultDir, dir) })
}

// getExecutableSize distinguishes versions of rnws, which may classify directories differently. The modification time
// cannot, because the supervisor runs from a copy of the executable.
var getExecutableSize = sync.OnceValue(func() int64 {
	path, _ := os.Executable() // the size is 0 if the path is unknown
	return readFileState(path).size
})

func hashFileStates(root string, states []fileState) string {
	data := binary.AppendVarint([]byte(root), getExecutableSize())
	for _, state := range states {
		data = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(data, state.modifiedNanos), state.size), int64(state.mode))
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
