package supervisor

import (
	"encoding/json"
	"maps"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/internal/redact"
	"rnws/observe/timeline"
	"rnws/supervisor/api"
	"rnws/supervisor/call"
)

// recordCall appends the call to the timeline of each project that it opened. output must be redacted.
func recordCall(c *call.Context, args op.Args, output op.Output, lastFrame api.Frame, elapsed time.Duration) {
	if c.IsDashboardPoll() || len(c.OpenedProjects()) == 0 {
		return
	}
	if lastFrame.Error != nil && lastFrame.Error.Code == api.ErrSuspended {
		return // the client repeats the call
	}
	operation := c.Operation()
	record := newCallRecord(operation, output, lastFrame)
	record.Frontend = c.Caller().Frontend
	record.Args = operation.RedactArgs(args)
	record.Artifacts = c.ArtifactNames()
	record.Milliseconds = float64(elapsed.Microseconds()) / 1000

	var device devices.Device
	if c.Runtime() != nil {
		device = c.Runtime().Device()
	} else if c.Binding() != nil {
		device = c.Binding().Device
	}
	for _, p := range c.OpenedProjects() {
		session := c.Session()
		if p != c.ActiveProject() {
			session = binding.GetCallerSession(c.Caller(), p.Info())
		}
		p.RecordActivity(session, lastFrame.Error == nil && operation.Effect == op.Act)

		projectRecord := record
		projectRecord.Session = session.Name
		// `flow save` parses the records of the other operations, so they must stay unchanged.
		if operation.HasAppData {
			projectRecord = maskTypedText(projectRecord, p.Timeline.Redactor())
		}
		p.Timeline.Append(projectRecord.ToEvent().WithDevice(device))
	}
}

// newCallRecord returns a record with the operation and its outcome.
func newCallRecord(operation *op.Operation, output op.Output, lastFrame api.Frame) timeline.CallRecord {
	record := timeline.CallRecord{Operation: operation.Name, IsAction: operation.Effect != op.Read}
	switch {
	case lastFrame.Error != nil:
		record.Error = lastFrame.Error.Code
		record.Result = lastFrame.Error.Text()
		return record
	case operation.OmitsResultRecord:
	case lastFrame.JSON == nil:
		record.Result = lastFrame.Text
	case len(lastFrame.JSON) < 10*timeline.MaxResultBytes:
		record.Result = output.Text()
	}
	record.HasFailedCheck = lastFrame.HasFailure
	if proposal, ok := output.(op.RepairProposal); ok {
		record.ProposesRepair = proposal.ProposesRepair()
	}
	return record
}

// maskTypedText masks recently typed text in the result and the string arguments of record.
func maskTypedText(record timeline.CallRecord, redactor *redact.Redactor) timeline.CallRecord {
	record.Result = redactor.MaskTypedText(record.Result)
	record.Args = maps.Clone(record.Args)
	for name, rawValue := range record.Args {
		var text string
		if json.Unmarshal(rawValue, &text) != nil {
			continue
		}
		maskedText := redactor.MaskTypedText(text)
		if maskedText != text {
			record.Args[name], _ = json.Marshal(maskedText) // a string always encodes
		}
	}
	return record
}
