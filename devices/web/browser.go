package web

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"rnws/devices"
	"rnws/internal/panics"
	"rnws/locks"
)

const (
	startTimeout    = time.Minute
	responseTimeout = 10 * time.Second // a browser that exceeds this timeout is unresponsive
	pollInterval    = 20 * time.Millisecond
)

// browserRecord is the stored state from which the next supervisor adopts a browser.
type browserRecord struct {
	Root         string            `json:"root"`
	Name         string            `json:"name"`
	Claim        locks.Claim       `json:"claim"`
	Headed       bool              `json:"headed"`
	PageTargetID string            `json:"page"` // empty until the browser is ready
	Port         int               `json:"port"` // Metro's port
	Permissions  map[string]string `json:"permissions"`
}

func getRecordPath(dir string) string { return filepath.Join(dir, "browser.json") }

// browser manages one project's Chromium process, which may not be running.
type browser struct {
	device    devices.Device
	root, dir string
	onChange  func()

	// session is nil unless the page is open. It is read without mu, so that onChange can read it during a launch.
	session  atomic.Pointer[browserSession]
	monitors panics.Group

	mu          sync.Mutex // locked for the duration of each action; guards the fields below
	processTree *locks.Tree
	record      browserRecord
	isDetached  bool
}

func (b *browser) getProfileDir() string { return filepath.Join(b.dir, "chromium") }

func (b *browser) saveRecord() error { return locks.WriteRecord(getRecordPath(b.dir), b.record) }

// adoptProcess connects to the browser of an earlier supervisor. It stops a browser that was still starting, has no
// page or does not respond.
func (b *browser) adoptProcess(record browserRecord) {
	ctx, cancel := context.WithTimeout(context.Background(), responseTimeout)
	defer cancel()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.processTree = locks.Adopt(record.Claim)
	b.record = record
	if record.PageTargetID != "" && record.Claim.Leader.IsAlive() {
		if session, err := connectBrowser(ctx, b.getProfileDir(), record.PageTargetID, record.Port); err == nil {
			b.monitorSession(session)
			if session.setPermissions(ctx, record.Port, record.Permissions) == nil {
				_ = b.restoreEmulation(ctx) // fails while a dialog is open; the next launch applies it again
				return
			}
		}
	}
	_ = b.stopProcessLocked() // on failure the record remains, so the next launch or stop retries and reports the error
}

// startProcess starts Chromium with a blank page. On failure it leaves no process running.
func (b *browser) startProcess(ctx context.Context, program string, launch devices.LaunchRequest) (err error) {
	if err := errors.Join(prepareProfile(b.getProfileDir()), writePreferences(b.getProfileDir()), locks.RemoveFile(getPortFilePath(b.getProfileDir()))); err != nil {
		return err
	}
	b.record = browserRecord{Root: b.root, Name: b.device.Name, Headed: launch.Headed}
	cmd := newChromiumCommand(program, buildArguments(b.getProfileDir(), launch.Headed))
	cmd.Dir = b.dir
	cmd.Env = launch.Environ
	b.processTree, err = locks.Spawn(cmd, locks.Spec{Stdout: b.getLogPath(), Stderr: b.getLogPath(), SaveClaim: func(claim locks.Claim) error {
		b.record.Claim = claim
		return b.saveRecord()
	}})
	if err != nil {
		return errors.Join(devices.ErrCommand.New("%s did not start: %w", program, err).WithNext("rnws doctor"), locks.RemoveFile(getRecordPath(b.dir)))
	}
	session, err := b.waitForPage(ctx, program)
	if err == nil {
		b.record.PageTargetID = session.pageTargetID
		b.monitorSession(session)
		if launch.Headed {
			session.fitWindow(ctx)
		}
		err = session.navigateTo(ctx, blankURL)
	}
	if err != nil {
		return errors.Join(err, b.stopProcessLocked())
	}
	return nil
}

func (b *browser) waitForPage(ctx context.Context, program string) (*browserSession, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, devices.ErrCommand.New("%s opened no page within %s", program, startTimeout).
		WithNext("read %s", b.getLogPath()))
	defer cancel()
	for {
		if session, err := connectBrowser(ctx, b.getProfileDir(), "", 0); err == nil {
			return session, nil
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-b.processTree.Exited():
			const maxTailBytes = 600
			output, _ := os.ReadFile(b.getLogPath()) // without the log, the error still has the exit status
			logTail := strings.ToValidUTF8(strings.TrimSpace(string(output[max(0, len(output)-maxTailBytes):])), "")
			return nil, devices.ErrCommand.New("%s exited during startup (%s): %s", program, b.processTree.ExitState(), logTail).
				WithNext("read %s, or set RNWS_CHROMIUM to another browser", b.getLogPath())
		}
	}
}

func (b *browser) getLogPath() string { return filepath.Join(b.dir, "chromium.log") }

// monitorSession makes session current, and stops the remaining processes when the browser exits or its page is
// closed.
func (b *browser) monitorSession(session *browserSession) {
	b.session.Store(session)
	b.monitors.Go(func() {
		select {
		case <-session.conn.Done():
		case <-session.pageClosed:
		}
		b.mu.Lock()
		if b.session.Load() == session {
			_ = b.stopProcessLocked() // on failure the next launch or stop retries
		}
		isDetached := b.isDetached
		b.mu.Unlock()
		if !isDetached {
			b.onChange()
		}
	})
}

func (b *browser) stopProcess() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.stopProcessLocked()
}

// stopProcessLocked closes the browser and deletes its record. It requires b.mu.
func (b *browser) stopProcessLocked() error {
	session := b.session.Swap(nil)
	if session != nil {
		session.closeBrowser(b.record.Claim.Leader)
	}
	if b.processTree == nil {
		return nil
	}
	if err := b.processTree.Stop(locks.StopOptions{}); err != nil {
		return devices.ErrCommand.New("%s did not exit: %w", b.device.Name, err)
	}
	b.processTree = nil
	return locks.RemoveFile(getRecordPath(b.dir))
}

func (b *browser) detachSession() {
	b.mu.Lock()
	b.isDetached = true
	session := b.session.Swap(nil)
	if session != nil {
		session.conn.Close()
	}
	b.mu.Unlock()
	b.monitors.Wait()
}
