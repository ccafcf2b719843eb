package process

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"rnws/lifecycle/tail"
	"rnws/locks"
)

func getTaskRecordPath(dir string) string { return filepath.Join(dir, "task.json") }

// RunTask runs cmd to completion as an owned process tree, passes its output to onOutput, and stops any remaining
// members. The caller must not run two tasks in dir concurrently.
func RunTask(ctx context.Context, dir string, cmd *exec.Cmd, onOutput func(stream string, lines []tail.Line)) (*os.ProcessState, error) {
	if err := cmp.Or(os.MkdirAll(dir, 0o700), StopOrphanedTask(dir)); err != nil {
		return nil, err
	}
	tree, err := locks.Spawn(cmd, locks.Spec{
		Stdout: tail.GetPath(dir, "stdout"), Stderr: tail.GetPath(dir, "stderr"), SharedPrograms: ListSharedPrograms(cmd.Env),
		SaveClaim: func(claim locks.Claim) error { return locks.WriteRecord(getTaskRecordPath(dir), claim) },
	})
	if err != nil {
		return nil, errors.Join(err, locks.RemoveFile(getTaskRecordPath(dir)))
	}
	follower := tail.Follow(dir, "task", taskSink(onOutput))
	select {
	case <-tree.Exited():
	case <-ctx.Done():
	}
	if err = tree.Stop(locks.StopOptions{}); err == nil {
		err = locks.RemoveFile(getTaskRecordPath(dir))
	}
	return tree.ExitState(), cmp.Or(errors.Join(err, follower.Drain()), context.Cause(ctx))
}

// StopOrphanedTask stops the task that a crashed supervisor left running in dir, if any.
func StopOrphanedTask(dir string) error {
	claim, err := locks.ReadRecord[locks.Claim](getTaskRecordPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil { // a corrupt record does not establish ownership of any process
		if err := locks.Adopt(claim).Stop(locks.StopOptions{}); err != nil {
			return err
		}
	}
	return errors.Join(locks.RemoveFile(tail.GetPath(dir, "stdout")), locks.RemoveFile(tail.GetPath(dir, "stderr")), locks.RemoveFile(getTaskRecordPath(dir)))
}

// taskSink forwards output to a callback. It stores no cursor, because no later supervisor resumes reading.
type taskSink func(stream string, lines []tail.Line)

func (s taskSink) StoreLines(_ string, _ int64, stream string, lines []tail.Line) error {
	s(stream, lines)
	return nil
}

func (s taskSink) RecordMessage(_, text string) { s("stderr", []tail.Line{{Text: text}}) }
func (taskSink) LoadOffset(string) int64        { return 0 }
