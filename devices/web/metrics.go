package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"rnws/devices"
	"rnws/internal/cdp"
)

var _ devices.MetricsDriver = (*Driver)(nil)

// MeasureApp measures the renderer processes. It reports no frames, which only the page can count.
func (d *Driver) MeasureApp(ctx context.Context, id string, _ devices.App) (devices.Sample, error) {
	session, err := d.getBrowser(id).requireSession()
	if err != nil {
		return devices.Sample{}, err
	}
	rendererPIDs, err := session.listPIDs(ctx, "renderer")
	if err != nil {
		return devices.Sample{}, err
	}
	return devices.MeasureProcesses(ctx, "the browser's renderers", rendererPIDs...)
}

// RecordTrace writes a JSON trace that Chrome's Performance panel and Perfetto can open.
func (d *Driver) RecordTrace(ctx context.Context, id string, _ devices.App, path string, onStart func()) error {
	session, err := d.getBrowser(id).requireSession()
	if err != nil {
		return err
	}
	streamHandles := make(chan string, 1)
	conn, err := dialCDP(ctx, session.getPageSocketURL(), func(method string, params json.RawMessage) {
		var event struct{ Stream string }
		if method == "Tracing.tracingComplete" && json.Unmarshal(params, &event) == nil && len(streamHandles) == 0 {
			streamHandles <- event.Stream
		}
	})
	if err != nil {
		return err
	}
	defer conn.Close()
	page := pageSession{conn, session.appTab}
	categories := []string{
		"devtools.timeline", "disabled-by-default-devtools.timeline", "disabled-by-default-devtools.timeline.frame",
		"disabled-by-default-v8.cpu_profiler", "v8.execute", "blink.user_timing", "loading",
	}
	config := cdp.Params{"includedCategories": categories, "excludedCategories": []string{"*"}}
	if err := page.callPage(ctx, "Tracing.start", cdp.Params{"transferMode": "ReturnAsStream", "traceConfig": config}, nil); err != nil {
		return err
	}
	onStart()
	select {
	case <-ctx.Done():
	case <-conn.Done():
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := page.callPage(ctx, "Tracing.end", nil, nil); err != nil {
		return err
	}
	select {
	case streamHandle := <-streamHandles:
		outputFile, err := os.Create(path)
		if err != nil {
			return err
		}
		return errors.Join(page.copyStream(ctx, outputFile, streamHandle), outputFile.Close())
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s pageSession) copyStream(ctx context.Context, writer io.Writer, streamHandle string) error {
	for {
		var chunk struct {
			Data string
			EOF  bool
		}
		if err := s.callPage(ctx, "IO.read", cdp.Params{"handle": streamHandle, "size": 1 << 20}, &chunk); err != nil {
			return err
		}
		if _, err := io.WriteString(writer, chunk.Data); err != nil || chunk.EOF {
			return err
		}
	}
}
