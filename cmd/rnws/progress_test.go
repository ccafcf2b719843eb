package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"rnws/supervisor/api"
)

func TestProgressWithoutATerminalIsPrintedOnlyForALongWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stdout, stderr strings.Builder
		out := &printer{stdout: checkedWriter{writer: &stdout}, stderr: &stderr}
		out.printFrame(api.Frame{Progress: "starting Metro"})
		time.Sleep(time.Second)
		out.printFrame(api.Frame{Progress: "waiting for\nthe app"})
		time.Sleep(15 * time.Second)
		out.printFrame(api.Frame{Progress: "bundling: 50%"})
		time.Sleep(10 * time.Second)
		out.printFrame(api.Frame{Text: "ready", IsLast: true})
		time.Sleep(time.Minute)
		expected := "waiting for the app (5s)\nbundling: 50% (25s)\n"
		if stderr.String() != expected || stdout.String() != "ready\n" {
			t.Errorf("expected %q on stderr and the result on stdout, got stderr %q and stdout %q", expected, &stderr, &stdout)
		}
	})
}
