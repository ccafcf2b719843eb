package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"rnws/locks"
)

// GetRepoRoot returns the root directory of this checkout.
var GetRepoRoot = sync.OnceValue(func() string {
	goModPath, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(err)
	}
	return filepath.Dir(strings.TrimSpace(string(goModPath)))
})

var binaryLock *locks.Lock //nolint:unused // without a reference, the garbage collector would close the file and release the lock

// buildBinary builds rnws once per process, with the flags in RNWS_TEST_BUILD_FLAGS (such as -race), and returns its path.
// It never reuses the binary of an earlier run. Only Go's build cache, which is keyed by content, is shared.
var buildBinary = sync.OnceValues(func() (string, error) {
	directory, lock, err := lockDirectory("binary")
	if err != nil {
		return "", err
	}
	binaryLock = lock
	path := filepath.Join(directory, "rnws")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if err := os.RemoveAll(path); err != nil {
		return "", err
	}
	flags := strings.Fields(os.Getenv("RNWS_TEST_BUILD_FLAGS"))
	cmd := exec.Command("go", slices.Concat([]string{"build", "-ldflags=-s -w", "-o", path}, flags, []string{"./cmd/rnws"})...)
	cmd.Dir = GetRepoRoot()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go build ./cmd/rnws: %w\n%s", err, output)
	}
	return path, nil
})
