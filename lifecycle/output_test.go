package lifecycle

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"rnws/lifecycle/launch"
	"rnws/lifecycle/tail"
	"rnws/test/await"
	"rnws/test/fakemetro"
)

func TestOutputIsStoredOnceAcrossSupervisorsAndErased(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	port := app.mustUp(launch.Options{}).Port
	var expected []tail.Line
	printLines := func(lineCount int) {
		var text strings.Builder
		for range lineCount {
			expected = append(expected, tail.Line{Text: fmt.Sprint("line ", len(expected))})
			fmt.Fprintf(&text, "\x1b[32m%s\x1b[0m\r\n", expected[len(expected)-1].Text)
		}
		fakemetro.Print(t, port, "stdout", text.String())
	}
	printLines(30_000)
	app.metro.Close()
	printLines(10)
	app.recorder.withLock(func() { app.recorder.isFailing = true })
	app.openMetro()
	await.Until(t, "the store failure is logged", func() (messages []string, ok bool) {
		app.recorder.withLock(func() { messages = slices.Clone(app.recorder.messages) })
		return messages, app.recorder.hasMessage("the disk is full")
	})
	app.recorder.withLock(func() { app.recorder.isFailing = false })
	printLines(10)

	path := tail.GetPath(app.stateDir, "stdout")
	await.Until(t, "the output file has no non-zero bytes", func() (int, bool) {
		data, err := os.ReadFile(path)
		remainingBytes := len(bytes.Trim(data, "\x00"))
		return remainingBytes, err == nil && remainingBytes == 0
	})
	app.assertTrue(slices.Equal(app.recorder.findLines("line "), expected), "got %d stored lines, expected %d in order", len(app.recorder.findLines("line ")), len(expected))

	fakemetro.Print(t, port, "stderr", "final line")
	app.mustDown()
	info, err := os.Stat(path)
	app.assertTrue(err == nil && info.Size() == 0 && len(app.recorder.findLines("final line")) == 1, "after Down: stat error = %v, final lines = %v; expected an empty file and one line", err, app.recorder.findLines("final line"))
}
