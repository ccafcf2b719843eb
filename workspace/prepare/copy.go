package prepare

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/locks"
)

// maxScannedBytes is the size up to which a file is searched for the source checkout's path. Larger files are native
// libraries and programs.
const maxScannedBytes = 4 << 20

var bufferPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// entryVersion is the state of a source file or directory at the time it was read.
type entryVersion struct {
	path    string
	size    int64
	modTime time.Time
}

// A treeCopier copies files and directories of relocation.source that will have the same relative path in
// relocation.target. It shares no inode with the source.
type treeCopier struct {
	relocation
	isExcluded func(path string, entry fs.DirEntry) bool // called with the source path of each entry below the top

	// cloneTree clones a directory with copy-on-write, and reports whether it did.
	cloneTree      func(source, destination string) bool
	cannotClone    atomic.Bool // cloneFile has failed
	hasCloned      atomic.Bool
	permittedModes fs.FileMode // the permission bits that the umask leaves

	mu             sync.Mutex // guards the fields below
	fileVersions   []entryVersion
	dirVersions    []entryVersion
	rewrittenPaths []string // text files in which the source's path was replaced
	binaryPaths    []string // binary files that contain the source's path
}

// copyPass is one call of copyDirectory.
type copyPass struct {
	*treeCopier
	tasks    *errgroup.Group
	isCloned bool // the destination is a clone of the source, and only needs corrections
}

func getWorkerCount() int { return min(2*runtime.GOMAXPROCS(0), 16) }

// copyDirectory copies source to destination, which must not exist.
func (c *treeCopier) copyDirectory(ctx context.Context, source, destination string) error {
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(getWorkerCount())
	pass := copyPass{treeCopier: c, tasks: tasks, isCloned: c.cloneTree(source, destination)}
	if pass.isCloned {
		c.hasCloned.Store(true)
	}
	tasks.Go(panics.Wrap(func() error { return pass.copyEntries(ctx, source, destination) }))
	return tasks.Wait()
}

func (p copyPass) copyEntries(ctx context.Context, source, destination string) error {
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	p.mu.Lock()
	p.dirVersions = append(p.dirVersions, entryVersion{source, info.Size(), info.ModTime()})
	p.mu.Unlock()
	if !p.isCloned {
		mode := info.Mode().Perm() | 0o700
		if err := cmp.Or(os.Mkdir(destination, mode), p.restoreMode(destination, mode)); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		name := string(filepath.Separator) + entry.Name()
		if err := p.copyEntry(ctx, entry, source+name, destination+name); err != nil {
			return err
		}
	}
	return nil
}

func (p copyPass) copyEntry(ctx context.Context, entry fs.DirEntry, source, destination string) error {
	switch {
	case p.isExcluded(source, entry):
	case isLink(entry.Type()):
		if p.isCloned {
			if err := os.Remove(destination); err != nil {
				return err
			}
		}
		return p.copyLink(source, destination)
	case entry.IsDir():
		copySubdirectory := func() error { return p.copyEntries(ctx, source, destination) }
		if p.tasks.TryGo(panics.Wrap(copySubdirectory)) {
			return nil
		}
		return copySubdirectory()
	case entry.Type().IsRegular():
		return p.copyFile(source, destination, p.isCloned)
	}
	if p.isCloned {
		return os.RemoveAll(destination)
	}
	return nil
}

func (c *treeCopier) copyLink(source, destination string) error {
	linkTarget, err := os.Readlink(source)
	if err != nil {
		return err
	}
	return createLink(source, c.relocateLink(source, linkTarget), destination)
}

// copyFile copies source with its mode. If isCloned is true, destination exists and is replaced only if it must differ.
func (c *treeCopier) copyFile(source, destination string, isCloned bool) error {
	sourceFile, err := os.OpenFile(source, os.O_RDONLY|noPollFlag, 0)
	if err != nil {
		return err
	}
	defer sourceFile.Close()
	info, err := sourceFile.Stat()
	if err != nil {
		return err
	}
	buffer := bufferPool.Get().(*bytes.Buffer)
	defer bufferPool.Put(buffer)
	var content []byte
	if info.Size() <= maxScannedBytes {
		buffer.Grow(int(info.Size()))
		content = buffer.AvailableBuffer()[:info.Size()]
		if _, err := io.ReadFull(sourceFile, content); err != nil {
			return &fs.PathError{Op: "read", Path: source, Err: err}
		}
	}
	content, isRewritten, err := c.recordFile(entryVersion{source, info.Size(), info.ModTime()}, content)
	if err != nil || isCloned && !isRewritten {
		return err
	}
	if isCloned {
		if err := locks.RemoveFile(destination); err != nil {
			return err
		}
	}
	return c.writeFile(destination, info.Mode().Perm(), func(file *os.File) (err error) {
		switch {
		case !isRewritten && c.tryCloneFile(sourceFile, file):
		case info.Size() > maxScannedBytes:
			_, err = io.Copy(file, sourceFile)
		default:
			_, err = file.Write(content)
		}
		return err
	})
}

// recordFile records version, and returns content with the source checkout's path replaced.
func (c *treeCopier) recordFile(version entryVersion, content []byte) (newContent []byte, isRewritten bool, err error) {
	newContent, hasPath := c.relocateText(version.path, content)
	isBinary := hasPath && bytes.IndexByte(content, 0) >= 0
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fileVersions = append(c.fileVersions, version)
	switch {
	case isBinary:
		c.binaryPaths = append(c.binaryPaths, c.getRelativePath(version.path))
	case hasPath:
		c.rewrittenPaths = append(c.rewrittenPaths, c.getRelativePath(version.path))
		return newContent, true, c.checkTargetIsPlainText(version.path)
	}
	return content, false, nil
}

func (c *treeCopier) writeFile(path string, mode fs.FileMode, write func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|noPollFlag, mode)
	if err != nil {
		return err
	}
	return cmp.Or(write(file), file.Close(), c.restoreMode(path, mode))
}

func (c *treeCopier) tryCloneFile(source, destination *os.File) bool {
	if c.cannotClone.Load() {
		return false
	}
	if cloneFile(source, destination) != nil {
		c.cannotClone.Store(true)
		return false
	}
	c.hasCloned.Store(true)
	return true
}

// restoreMode sets the bits of mode that the umask has removed from the new file at path.
func (c *treeCopier) restoreMode(path string, mode fs.FileMode) error {
	if mode&^c.permittedModes == 0 {
		return nil
	}
	return os.Chmod(path, mode)
}

var errSourceChanged = errors.New("changed during the copy")

// checkSourceUnchanged returns errSourceChanged if an entry has been modified since it was read, or since startTime if
// the tree was cloned before it was read. If none has, the copy equals the source at the time of the call.
func (c *treeCopier) checkSourceUnchanged(startTime time.Time) error {
	var tasks errgroup.Group
	endTime := time.Now()
	versions := slices.Concat(c.dirVersions, c.fileVersions)
	for chunk := range slices.Chunk(versions, len(versions)/getWorkerCount()+1) {
		tasks.Go(panics.Wrap(func() error {
			for _, version := range chunk {
				info, err := os.Lstat(version.path)
				isRecent := c.hasCloned.Load() && version.modTime.After(startTime) && version.modTime.Before(endTime)
				if err != nil || isRecent || info.Size() != version.size || !info.ModTime().Equal(version.modTime) {
					return &fs.PathError{Op: "copy", Path: c.getRelativePath(version.path), Err: errSourceChanged}
				}
			}
			return nil
		}))
	}
	return tasks.Wait()
}

// isBuildOutput reports whether the entry at path is a directory in which Gradle, CMake or Xcode store absolute paths.
func isBuildOutput(path string, entry fs.DirEntry) bool {
	if !entry.IsDir() {
		return false
	}
	switch entry.Name() {
	case ".cxx", ".gradle", ".kotlin", ".DerivedData":
		return true
	case "build":
		hasSibling := func(name string) bool { return locks.FileExists(filepath.Join(filepath.Dir(path), name)) }
		// Beside a package.json, build contains the package's JavaScript, unless Gradle has created build/tmp.
		return (hasSibling("build.gradle") || hasSibling("build.gradle.kts")) && (!hasSibling("package.json") || hasSibling("build/tmp"))
	}
	return false
}

// copyConsistently calls copyFiles, which must write only to stagedPath, until the source does not change meanwhile.
func copyConsistently(paths relocation, staging stagingArea, isExcluded func(string, fs.DirEntry) bool, stagedPath string, copyFiles func(*treeCopier) error) (*treeCopier, error) {
	const maxAttempts = 2
	for attempt := 1; ; attempt++ {
		copier := &treeCopier{relocation: paths, isExcluded: isExcluded, cloneTree: cloneTree, permittedModes: staging.permittedModes}
		startTime := time.Now()
		err := copyFiles(copier)
		if err == nil {
			err = copier.checkSourceUnchanged(startTime)
		}
		if err == nil {
			return copier, nil
		}
		hasChanged := errors.Is(err, errSourceChanged) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
		if removeErr := os.RemoveAll(stagedPath); removeErr != nil || !hasChanged || attempt == maxAttempts {
			return nil, errors.Join(err, removeErr)
		}
	}
}

func (c *treeCopier) warnOfBinaryPaths(ctx context.Context) {
	if len(c.binaryPaths) > 0 {
		op.Warn(ctx, "these binary files contain the path %s, which cannot be replaced in them: %s", c.source, formatPaths(c.binaryPaths))
	}
}
