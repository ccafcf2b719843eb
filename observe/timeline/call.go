package timeline

import (
	"encoding/json"
	"fmt"

	"rnws/internal/apierror"
	"rnws/internal/op"
)

// MaxResultBytes limits the stored result of a call. It equals the default reply size for an agent.
const MaxResultBytes = 8000

// CallRecord is the Data of a Call event.
type CallRecord struct {
	Operation    string        `json:"operation"`
	Session      string        `json:"session"`
	Frontend     op.Frontend   `json:"front"`
	Args         op.Args       `json:"args,omitempty"`
	Milliseconds float64       `json:"milliseconds"`
	Error        apierror.Code `json:"error,omitempty"`
	IsAction     bool          `json:"acts,omitempty"` // the operation is not read-only

	Result         string   `json:"result,omitempty"`     // the reply text, truncated to MaxResultBytes
	Artifacts      []string `json:"artifacts,omitempty"`  // artifact file names
	HasFailedCheck bool     `json:"foundFault,omitempty"` // the operation completed, and its check failed
	ProposesRepair bool     `json:"proposesRepair,omitempty"`
}

// ToEvent converts the record to a Call event. A failed call has level Warn, because Error is reserved for the app's
// errors.
func (c CallRecord) ToEvent() Event {
	level := Info
	outcome := "ok"
	if c.Error != "" {
		level = Warn
		outcome = string(c.Error)
	}
	if len(c.Result) > MaxResultBytes {
		c.Result = c.Result[:MaxResultBytes] + "…"
	}
	data, _ := json.Marshal(c) // cannot fail: Args was decoded from JSON
	return Event{
		Labels: Labels{Source: Rnws, Kind: Call, Level: level},
		Text:   fmt.Sprintf("%s by %s: %s in %.1f ms", c.Operation, c.Session, outcome, c.Milliseconds),
		Data:   data,
	}
}
