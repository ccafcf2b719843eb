package ios

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/test/fakexcode"
)

// recordShortTrace stops the trace as soon as it has started.
func (f *fixture) recordShortTrace() (*zip.ReadCloser, error) {
	path := filepath.Join(f.t.TempDir(), "trace.zip")
	ctx, stop := context.WithCancel(f.t.Context())
	defer stop()
	if err := f.Driver.(devices.MetricsDriver).RecordTrace(ctx, f.simulator.UDID, bareApp, path, stop); err != nil {
		return nil, err
	}
	archive, err := zip.OpenReader(path)
	f.requireNoError(err)
	f.t.Cleanup(func() { archive.Close() })
	return archive, nil
}

func TestMetricsRequireRunningApp(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	metricsDriver := f.Driver.(devices.MetricsDriver)
	_, err := metricsDriver.MeasureApp(t.Context(), f.simulator.UDID, bareApp)
	f.assertErrorCode(err, devices.ErrCommand)
	_, err = f.recordShortTrace()
	f.assertErrorCode(err, devices.ErrCommand)

	f.simulator.Open(bareApp.ID)
	pid, _ := f.simulator.GetAppProcess(bareApp.ID)
	sample, err := metricsDriver.MeasureApp(t.Context(), f.simulator.UDID, bareApp)
	if err != nil || sample.ProcessID != pid || !sample.RSS.IsKnown() || !sample.CPU.IsKnown() || sample.FramesTotal.IsKnown() {
		t.Errorf("MeasureApp = %+v, %v, expected the app's PID, RSS and CPU, and no frames", sample, err)
	}
	archive, err := f.recordShortTrace()
	f.requireNoError(err)
	for _, name := range []string{"app.trace", fmt.Sprintf(SamplesFile, pid)} {
		_, err = fs.Stat(archive, name)
		f.requireNoError(err)
	}
}

func TestXctraceErrorsAreReported(t *testing.T) {
	const errorMessage = "Document Missing Template Error"
	f := newFixture(t, fakexcode.Options{Errors: map[string]string{"record": errorMessage}})
	f.simulator.Open(bareApp.ID)
	if _, err := f.recordShortTrace(); err == nil || !strings.Contains(err.Error(), errorMessage) {
		t.Errorf("RecordTrace error = %v, expected it to contain %q", err, errorMessage)
	}

	f = newFixture(t, fakexcode.Options{Errors: map[string]string{"export": errorMessage}})
	f.simulator.Open(bareApp.ID)
	archive, err := f.recordShortTrace()
	f.requireNoError(err)
	if _, err := fs.Stat(archive, "app.trace/samples"); err != nil || !strings.Contains(archive.Comment, errorMessage) {
		t.Errorf("after a failed export: stat error = %v, archive comment = %q; expected the trace and the export error", err, archive.Comment)
	}
}
