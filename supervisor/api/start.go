package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"time"

	"rnws/internal/apierror"
	"rnws/locks"
	"rnws/workspace"
)

// ServeCommand is the hidden subcommand that runs the supervisor.
const ServeCommand = "supervisor"

const (
	startPollInterval = 2 * time.Millisecond
	startTimeout      = time.Minute
)

// LockPath returns the path of the lock that the supervisor of home holds.
func LockPath(home workspace.Home) string { return home.Path("supervisor.lock") }

// LogPath returns the path of the supervisor's own log.
func LogPath(home workspace.Home) string { return home.Path("supervisor.log") }

// dialSupervisor dials the supervisor, starting one whenever none holds the lock.
func dialSupervisor(ctx context.Context, home workspace.Home, isUpgrading bool) (net.Conn, error) {
	path, err := PrepareSocketPath(home)
	if err != nil {
		return nil, ErrUnavailable.New("cannot use the state directory: %w", err).WithNext("set RNWS_HOME to a directory that you own")
	}
	var exitResult <-chan error // receives the exit status of the supervisor that this call started
	for startTime := time.Now(); time.Since(startTime) < startTimeout; time.Sleep(startPollInterval + time.Since(startTime)/20) {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
		if err == nil || ctx.Err() != nil {
			return conn, err
		}
		select {
		case err := <-exitResult:
			if err != nil {
				return nil, readStartupError(home, err)
			}
			exitResult = nil // another supervisor held the lock; it is either starting or exiting
		default:
			if exitResult == nil && !isLocked(LockPath(home)) && (isUpgrading || !isLocked(getUpgradeLockPath(home))) {
				exitResult = spawnSupervisor(home)
			}
		}
	}
	return nil, ErrUnavailable.New("the supervisor does not accept connections at %s", path).WithNext("read %s", LogPath(home))
}

func isLocked(path string) bool {
	lock, err := locks.TryLock(path)
	if err == nil {
		_ = lock.Unlock()
	}
	return errors.Is(err, locks.ErrLocked)
}

func spawnSupervisor(home workspace.Home) <-chan error {
	exitResult := make(chan error, 1)
	go func() { exitResult <- runSupervisor(home) }()
	return exitResult
}

func runSupervisor(home workspace.Home) error {
	executablePath, err := prepareExecutable(home)
	if err != nil {
		return err
	}
	const maxLogBytes = 1 << 20
	mode := os.O_CREATE | os.O_WRONLY | os.O_APPEND
	if info, err := os.Stat(LogPath(home)); err == nil && info.Size() > maxLogBytes {
		mode |= os.O_TRUNC
	}
	logFile, err := os.OpenFile(LogPath(home), mode, 0o600)
	if err != nil {
		return err
	}
	defer logFile.Close()
	cmd := exec.Command(executablePath, ServeCommand, "--json")
	cmd.Dir = string(home)
	cmd.Env = append(os.Environ(), "RNWS_HOME="+string(home))
	cmd.Stdout, cmd.Stderr = logFile, logFile
	locks.Detach(cmd)
	return cmd.Run()
}

// readStartupError returns the error on the last line of the supervisor's log, or else wraps cause.
func readStartupError(home workspace.Home, cause error) error {
	logContent, _ := os.ReadFile(LogPath(home))
	logContent = bytes.TrimSpace(logContent)
	var lastEntry struct{ Error *apierror.Error }
	if json.Unmarshal(logContent[bytes.LastIndexByte(logContent, '\n')+1:], &lastEntry) == nil && lastEntry.Error != nil {
		return lastEntry.Error
	}
	return ErrUnavailable.New("the supervisor did not start: %w", cause).WithNext("read %s", LogPath(home))
}
