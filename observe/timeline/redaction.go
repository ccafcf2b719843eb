package timeline

import (
	"encoding/json"

	"rnws/internal/redact"
)

// Redactor returns the project's redactor, which is applied to every stored event and every reply.
func (l *Log) Redactor() *redact.Redactor { return &l.redactor }

// redactEvent must precede Event.sanitize, because a truncated secret may no longer be recognized.
func (l *Log) redactEvent(event Event) Event {
	event.Text = l.redactor.Text(event.Text)
	event.Data = l.redactor.Record(event.Data)
	return event
}

// consumeSecureField passes the script's report of a secure field's content to the redactor.
// Such a report arrives as an event so that it precedes what the app logs about that content.
// It must not be stored.
func (l *Log) consumeSecureField(event Event) (isConsumed bool) {
	if event.Kind != Interaction || event.Text != "" {
		return false
	}
	var report struct{ SecureText *string }
	if json.Unmarshal(event.Data, &report) != nil || report.SecureText == nil {
		return false
	}
	l.redactor.ObserveSecureField(*report.SecureText)
	return true
}
