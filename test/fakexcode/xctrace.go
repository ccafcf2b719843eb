package fakexcode

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// runXctrace implements record and export. A trace is a directory that contains the exported table.
func (x *Xcode) runXctrace(ctx context.Context, args []string, send func(response)) response {
	getOption := func(name string) string { return args[slices.Index(args, name)+1] }
	switch {
	case x.options.Errors[args[0]] != "":
		return newFailure(10, x.options.Errors[args[0]])
	case args[0] == "record" && getOption("--template") == "Time Profiler" && slices.Contains(args, "--all-processes"):
		send(response{Out: "Starting recording with the Time Profiler template. Targeting All Processes.\nCtrl-C to stop the recording\n"})
		x.waitForCancel(ctx)
		x.reportError(os.Mkdir(getOption("--output"), 0o700))
		x.reportError(os.WriteFile(filepath.Join(getOption("--output"), "samples"), []byte(x.formatSamples()), 0o600))
		return newSuccess("Recording completed. Saving output file...\nOutput file saved as: " + filepath.Base(getOption("--output")) + "\n")
	case args[0] == "export" && strings.Contains(getOption("--xpath"), `[@schema="time-profile"]`):
		table, err := os.ReadFile(filepath.Join(getOption("--input"), "samples"))
		x.reportError(err)
		x.reportError(os.WriteFile(getOption("--output"), table, 0o600))
		return newSuccess("")
	default:
		return x.rejectUnknownCommand(args)
	}
}

// formatSamples returns a table in which another process spends 5 ms in composite, and each running app 3 ms in
// layOut.
func (x *Xcode) formatSamples() string {
	var rows strings.Builder
	rows.WriteString(`<row><process id="1"><pid id="2">1</pid></process><weight id="3">5000000</weight><backtrace id="4">` +
		`<frame id="5" name="composite"><binary id="6" name="UIKitCore"/></frame><frame id="7" name="main"/></backtrace></row>`)
	for _, s := range x.simulators {
		for _, a := range s.apps {
			if a.process != nil {
				fmt.Fprintf(&rows, `<row><process id="1%[1]d"><pid>%[1]d</pid></process><weight id="2%[1]d">1000000</weight><tagged-backtrace id="3%[1]d">`+
					`<frame name="layOut"><binary ref="6"/></frame><frame ref="7"/></tagged-backtrace></row>`, a.process.pid())
				rows.WriteString(strings.Repeat(fmt.Sprintf(`<row><process ref="1%[1]d"/><weight ref="2%[1]d"/><tagged-backtrace ref="3%[1]d"/></row>`, a.process.pid()), 2))
			}
		}
	}
	return `<?xml version="1.0"?><trace-query-result><node><schema name="time-profile"/>` + rows.String() + "</node></trace-query-result>\n"
}
