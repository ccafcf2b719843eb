package freshness

import (
	"context"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/workspace"
)

const (
	// Metro starts an update at least 50 ms after it detects a change, so an update that started within
	// watcherDebounce of a change is for an earlier one.
	watcherDebounce = 40 * time.Millisecond
	// A busy app receives an update late, so no update is assumed to contain a change more recent than minChangeAge.
	minChangeAge = 150 * time.Millisecond
	// watcherGracePeriod is the time allowed for Metro to process a change whose delivery cannot be observed.
	watcherGracePeriod = 1500 * time.Millisecond
	// maxAttachDelay is the delay between a run's start and the attach beyond which changes in between count as
	// unobserved.
	maxAttachDelay = 10 * time.Second
	// Two writes within modTimeResolution can produce the same size and modification time.
	modTimeResolution = 2 * time.Second
	maxReadBytes      = 1 << 20
)

// sourceFile is the source of one module, with the state of its version on disk and in the app.
type sourceFile struct {
	name string // the module name in the bundle
	path string
	// isDirectory is true for a require.context, which depends on the file names in a directory.
	isDirectory bool
	// isExact is true if checksum changes only when Metro has new content to send.
	isExact bool
	// isEnvContext is true for the require.context on the project's root through which Expo reads envFiles.
	isEnvContext bool
	exists       bool // the file has been found on disk; some modules are virtual

	size       int64
	modTime    time.Time
	checksum   uint64
	readTime   time.Time
	changeTime time.Time // the earliest time at which the file can have changed to its current version

	updateNumber       int    // the number of the update that the app has; 0 means the bundle
	appChecksum        uint64 // the checksum of the app's version, if isAppChecksumKnown
	isAppChecksumKnown bool

	diskHash diskHash
}

func (f *sourceFile) isLibrary() bool { return strings.Contains(f.name, "node_modules/") }

// getDisplayName returns the file's path from the project's root.
func (f *sourceFile) getDisplayName() string {
	if f.isEnvContext {
		return envFiles[0]
	}
	name, _, _ := strings.Cut(f.name, "?ctx=")
	return name
}

// readFromDisk updates the file's size, modification time and checksum.
func (f *sourceFile) readFromDisk(now time.Time) {
	var (
		modTime  time.Time
		checksum uint64
	)
	size := int64(-1)
	info, err := os.Stat(f.path)
	if err == nil {
		f.exists = true
		size = info.Size()
		modTime = info.ModTime()
		f.isExact = f.isExact && size <= maxReadBytes
	}
	hasStatChanged := size != f.size || !modTime.Equal(f.modTime)
	switch {
	case err != nil:
	case f.isEnvContext:
		checksum, modTime = checksumEnvFiles(f.path)
		hasStatChanged = false
	case f.isDirectory:
		checksum, modTime = checksumFileNames(f.path)
		hasStatChanged = false
	case !hasStatChanged && (!f.isExact || f.readTime.Sub(modTime) > modTimeResolution):
		checksum = f.checksum
	case f.isExact:
		content, _ := os.ReadFile(f.path) // an unreadable file has the checksum of empty content
		checksum = checksumBytes(content)
	default:
		checksum = checksumBytes(fmt.Append(nil, size, modTime.UnixNano()))
	}
	if hasStatChanged || checksum != f.checksum {
		// A file that was moved or extracted here can have any modification time.
		f.changeTime = f.readTime
		if modTime.After(f.readTime) && !modTime.After(time.Now()) {
			f.changeTime = modTime
		}
	}
	f.size = size
	f.modTime = modTime
	f.checksum = checksum
	f.readTime = now
}

func checksumBytes(content []byte) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(content) // writing to a hash cannot fail
	return hash.Sum64()
}

// checksumFileNames returns a checksum of the script paths under directory, and the last time at which an entry was
// added or removed.
func checksumFileNames(directory string) (checksum uint64, modTime time.Time) {
	_ = filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // Metro also skips unreadable entries
		}
		isHidden := path != directory && (entry.Name()[0] == '.' || entry.Name() == "node_modules")
		switch {
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case isHidden:
		case !entry.IsDir():
			if slices.Contains([]string{".js", ".jsx", ".ts", ".tsx"}, filepath.Ext(path)) {
				checksum += checksumBytes([]byte(path))
			}
		default:
			if info, err := entry.Info(); err == nil && info.ModTime().After(modTime) {
				modTime = info.ModTime()
			}
		}
		return nil
	})
	return checksum, modTime
}

// isDelivered reports whether the app must have the file's current version.
func (f *sourceFile) isDelivered(report refreshReport, lastUpdate update, startup startupInfo) bool {
	changeAge := report.requestTime.Sub(f.changeTime)
	switch {
	case lastUpdate.Number > 0 && changeAge > minChangeAge && report.toTime(lastUpdate.Age).Sub(f.changeTime) > watcherDebounce:
		return true
	case f.isAppChecksumKnown && f.isExact:
		return false // only an update can deliver different content
	case lastUpdate.Number == 0 && startup.isInBundle(f):
		return true
	case changeAge < watcherGracePeriod || !report.isReceivingUpdates() || startup.mayHaveMissedChange(f):
		return false
	case report.toTime(report.LastSuccessAge).Sub(f.changeTime) > watcherDebounce:
		return true // Metro has built since the change, and had nothing to send
	default:
		// Metro sends the changes that the bundle lacked when the app registers, which was before the script was
		// installed.
		return f.changeTime.Before(report.toTime(report.ObservationAge)) && !f.isUnobserved(report) && startup.prefetchState == prefetchDone && !startup.hasFailedSince(f.changeTime)
	}
}

// isInconclusive reports whether the delivery of a change from around the run's start can never be determined.
func (f *sourceFile) isInconclusive(report refreshReport, startup startupInfo) bool {
	isEarly := f.changeTime.Before(report.toTime(report.RunAge)) && !report.IsConnected
	hasFailed := f.changeTime.Before(report.toTime(report.ObservationAge)) && startup.prefetchState == prefetchFailed
	return !f.isAppChecksumKnown && !f.isUnobserved(report) && (isEarly || hasFailed || startup.mayHaveMissedChange(f))
}

func (f *sourceFile) isUnobserved(report refreshReport) bool {
	return f.changeTime.Before(report.toTime(report.ObservationAge)) && f.changeTime.Sub(report.toTime(report.RunAge)) > maxAttachDelay
}

// sourceSet contains the source files of one run, by module name.
type sourceSet struct {
	root        string
	moduleCount int
	files       map[string]*sourceFile
	served      servedCode
}

// sourceDiff describes how the files on disk differ from the app's code.
type sourceDiff struct {
	comparedCount    int       // the number of compared files
	changedFiles     []string  // the files that differ
	latestChangeTime time.Time // the latest change time of changedFiles
	lastSaveTime     time.Time // the latest change time of all files, including one that matches the app's version again
	areExact         bool      // all changedFiles were compared by hash
	areUnobserved    bool      // all changedFiles changed before the script observed Fast Refresh
	areInconclusive  bool      // all changedFiles changed around the run's start, so their delivery is unknown
	isBuilding       bool      // Metro may still be building the changes that the bundle lacked
}

func (s *sourceSet) addModules(report refreshReport) {
	s.moduleCount = report.ModuleCount
	for name := range strings.SplitSeq(report.Modules, "\n") {
		s.addFile(name)
	}
}

func (s *sourceSet) addFile(name string) {
	if name == "" || s.files[name] != nil {
		return
	}
	path, _, isDirectory := strings.Cut(name, "?ctx=")
	path = filepath.FromSlash(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.root, path)
	}
	file := &sourceFile{name: name, path: path, isDirectory: isDirectory, isEnvContext: isDirectory && workspace.IsWithin(s.root, path)}
	file.isExact = !isDirectory && !file.isLibrary()
	s.files[name] = file
	if file.isEnvContext {
		// Metro's initial crawl skips these files, so each becomes a module only with its first change.
		for _, envFile := range envFiles {
			s.addFile(envFile)
		}
	}
}

// compareWithDisk reads the disk after the app has reported, so that no change can be missed between the two.
func (s *sourceSet) compareWithDisk(ctx context.Context, source snapshotSource, report refreshReport, startup startupInfo) (sourceDiff, error) {
	s.addModules(report)
	diff := sourceDiff{areUnobserved: true, areInconclusive: true, areExact: true}
	if err := s.served.fetchSnapshots(ctx, source, report.SnapshotIDs); err != nil {
		return diff, err
	}
	updatesByFile := map[string]update{}
	for _, fileUpdate := range report.Updates {
		updatesByFile[fileUpdate.File] = fileUpdate
	}
	now := time.Now()
	for name, file := range s.files {
		hash := s.served.getHash(report, name)
		if s.shouldSkip(report, file, hash) {
			continue
		}
		file.readFromDisk(now)
		if !file.exists {
			continue
		}
		diff.comparedCount++
		diff.lastSaveTime = maxTime(diff.lastSaveTime, file.changeTime)
		if hash != "" {
			isCurrent, err := file.matchesHash(ctx, source, hash, s.served.metroStartTime)
			if err != nil {
				return diff, err
			}
			if isCurrent {
				continue
			}
			diff.areUnobserved = false
			diff.areInconclusive = false
		} else {
			if file.matchesByTime(report, updatesByFile[name], startup) {
				continue
			}
			diff.areExact = false
			diff.isBuilding = startup.prefetchState == prefetchRunning
			diff.areUnobserved = diff.areUnobserved && file.isUnobserved(report)
			diff.areInconclusive = diff.areInconclusive && file.isInconclusive(report, startup)
		}
		diff.changedFiles = append(diff.changedFiles, file.getDisplayName())
		diff.latestChangeTime = maxTime(diff.latestChangeTime, file.changeTime)
	}
	slices.Sort(diff.changedFiles)
	diff.changedFiles = slices.Compact(diff.changedFiles)
	return diff, nil
}

// shouldSkip reports whether file need not be compared, because it is no longer imported or another entry covers it. The
// context's hash covers all envFiles that are not modules yet. Without hashes, each is compared by time.
func (s *sourceSet) shouldSkip(report refreshReport, file *sourceFile, hash string) bool {
	if pushedHash, isPushed := report.PushedHashes[file.name]; isPushed {
		return pushedHash == nil
	}
	if len(report.SnapshotIDs) == 0 && slices.Contains(report.DroppedModules, file.name) {
		return true
	}
	return hash == "" && (file.isEnvContext || s.served.hashes != nil && slices.Contains(envFiles, file.name))
}

// matchesByTime reports whether the app must have the file's current version, based on the times of updates. Call it
// after readFromDisk.
func (f *sourceFile) matchesByTime(report refreshReport, lastUpdate update, startup startupInfo) bool {
	if lastUpdate.Number != f.updateNumber {
		f.updateNumber = lastUpdate.Number
		f.isAppChecksumKnown = false
	}
	if (!f.isAppChecksumKnown || f.appChecksum != f.checksum) && f.isDelivered(report, lastUpdate, startup) {
		f.appChecksum = f.checksum
		f.isAppChecksumKnown = true
	}
	return f.isAppChecksumKnown && f.appChecksum == f.checksum
}

func maxTime(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
