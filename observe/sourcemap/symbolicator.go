package sourcemap

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"rnws/internal/apierror"
	"rnws/lifecycle/metro"
)

// ErrNoMap reports that positions could not be mapped to source files.
var ErrNoMap = apierror.Define("SOURCE_MAP_UNAVAILABLE", "Metro could not provide the source map of the code that the app runs.", "rnws reload")

// maxScripts limits the source maps that one call can make Metro build.
const maxScripts = 200

// Symbolicator maps positions in the scripts of one bundle run to source files.
type Symbolicator struct {
	metro      metro.Client
	root       string
	directory  string // the directory that contains this run's tables
	loadTime   time.Time
	entryStack []Position // a stack with a frame in the main bundle
	ctx        context.Context
	// snapshotID is the id that the preload assigned to the main bundle, or empty.
	snapshotID string

	fetchGroup singleflight.Group
}

// Resolve returns one frame per position. A position that no map covers retains its script location, and the error
// explains a missing map. Pass all positions in one call, because opening each script's map dominates the cost.
func (s *Symbolicator) Resolve(ctx context.Context, positions []Position) ([]Frame, error) {
	return s.resolveAndAdjust(ctx, positions, func(*table, *Frame) {})
}

// resolveAndAdjust passes each mapped frame to adjust, while its table is open.
func (s *Symbolicator) resolveAndAdjust(ctx context.Context, positions []Position, adjust func(*table, *Frame)) ([]Frame, error) {
	var firstErr error
	tables := map[string]*table{}
	bundleCount := 0
	frames := make([]Frame, len(positions))
	for i, position := range positions {
		scriptTable, isCached := tables[position.URL]
		if !isCached {
			var err error
			if IsBundle(position.URL) {
				bundleCount++
			}
			if bundleCount > maxScripts {
				err = ErrNoMap.New("the positions are in more than %d scripts, which is the limit for one call", maxScripts).WithNext("rnws reload")
			} else {
				scriptTable, err = s.loadTable(ctx, position.URL)
			}
			if scriptTable != nil {
				defer scriptTable.file.Close()
			}
			tables[position.URL] = scriptTable
			firstErr = cmp.Or(firstErr, err)
		}
		isMapped := false
		if scriptTable != nil {
			frames[i], isMapped = scriptTable.mapPosition(s.root, position)
		}
		if isMapped {
			adjust(scriptTable, &frames[i])
		} else {
			frames[i] = NewUnmappedFrame(position)
		}
	}
	return frames, firstErr
}

// NewUnmappedFrame returns the frame for a position that no source map covers.
func NewUnmappedFrame(position Position) Frame {
	name, _, _ := strings.Cut(strings.Replace(position.URL, "//&", "?", 1), "?")
	switch {
	case name != "":
		name = path.Base(name)
	case position.Line > 0:
		name = "eval"
	}
	return Frame{Function: getFunctionName(position.Function), File: name, Line: position.Line, Column: position.Column}
}

// loadTable returns the table for the script at scriptURL, and fetches its map if necessary. It returns nil and no
// error for a script that Metro did not serve.
func (s *Symbolicator) loadTable(ctx context.Context, scriptURL string) (*table, error) {
	bundleScript, isMetroScript := parseScriptURL(scriptURL)
	if !isMetroScript {
		return nil, nil
	}
	tablePath := filepath.Join(s.directory, fmt.Sprintf("%.12x", sha256.Sum256([]byte(bundleScript.path+"?"+bundleScript.query))))
	if cachedTable, err := openTable(tablePath); err == nil {
		if !bundleScript.isUpdate || bundleScript.getUpdateID() != "" || cachedTable.isCurrent() {
			return cachedTable, nil
		}
		_ = cachedTable.file.Close()
	}
	var err error
	select {
	case result := <-s.fetchGroup.DoChan(tablePath, func() (any, error) { return nil, s.fetchTable(bundleScript, tablePath) }):
		err = result.Err
	case <-ctx.Done():
		err = ctx.Err()
	}
	// While a file fails to build, the app still runs the previous update, so an existing table is valid.
	if cachedTable, openErr := openTable(tablePath); openErr == nil {
		return cachedTable, nil
	}
	return nil, ErrNoMap.New("no source map for %s: %w", path.Base(bundleScript.path), err).WithNext("rnws logs --level error")
}

func openTable(tablePath string) (*table, error) {
	file, err := os.Open(tablePath)
	if err != nil {
		return nil, err
	}
	return readTable(file)
}

// isCurrent reports whether the app's files are unchanged since the map was read.
func (t *table) isCurrent() bool {
	for _, file := range t.Files {
		if !file.IsAppCode {
			continue
		}
		if _, checksum := readSource(file.Path); checksum != file.Checksum {
			return false
		}
	}
	return true
}

// fetchTable is not canceled with its caller, because the map is correct only if it is read before further edits.
func (s *Symbolicator) fetchTable(bundleScript script, tablePath string) error {
	ctx, cancel := context.WithTimeout(s.ctx, 2*time.Minute)
	defer cancel()
	loadTime := s.loadTime
	if bundleScript.isUpdate {
		loadTime = time.Now()
	} else {
		defer debug.FreeOSMemory() // a bundle's map is much larger than the rest of the supervisor's heap
	}
	if err := os.MkdirAll(s.directory, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(s.directory, "*.part")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	err = s.downloadScript(ctx, bundleScript, func(input tableInput) error {
		input.root = s.root
		input.loadTime = loadTime
		return writeTable(file, input)
	})
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), tablePath)
}
