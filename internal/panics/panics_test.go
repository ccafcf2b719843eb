package panics

import (
	"errors"
	"regexp"
	"testing"
	"testing/synctest"

	"rnws/internal/apierror"
)

func TestFanOutRethrowsPanicAfterAllTasksFinish(t *testing.T) {
	hasOtherTaskRun := false
	err := Catch(func() {
		var tasks FanOut
		tasks.Go(func() { panic("test panic") })
		tasks.Go(func() { hasOtherTaskRun = true })
		tasks.Wait()
		t.Error("Wait() returned, expected it to rethrow the task's panic")
	})
	if !errors.Is(err, apierror.Internal) || !regexp.MustCompile(`unexpectedly at panics/panics_test.go:\d+: test panic$`).MatchString(err.Error()) || !hasOtherTaskRun {
		t.Errorf("Catch() = %v, hasOtherTaskRun = %v, expected an INTERNAL error and true", err, hasOtherTaskRun)
	}
}

func TestGroupReportsAPanicAndContinues(t *testing.T) {
	var reportedErr error
	tasks := Group{OnPanic: func(err error) { reportedErr = err }}
	tasks.Go(func() { panic("test panic") })
	tasks.Wait()
	if !errors.Is(reportedErr, apierror.Internal) {
		t.Errorf("expected an INTERNAL error, got %v", reportedErr)
	}
}

func TestRestartRunsALoopUntilItReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runCount := 0
		Restart(t.Context(), func() {
			runCount++
			if runCount < 3 {
				panic("test panic")
			}
		})
		if runCount != 3 {
			t.Errorf("expected 3 runs, got %d", runCount)
		}
	})
}
