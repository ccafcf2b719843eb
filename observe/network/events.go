package network

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"rnws/internal/redact"
	"rnws/observe/timeline"
)

// Limits on the stored parts of a request. The script truncates bodies to the same number of characters.
const (
	maxBodyLength = 32 << 10
	maxURLLength  = 16 << 10
)

// captureCoverage is the script's report of which requests it cannot capture in this run.
type captureCoverage struct {
	HasTimings, HasExpoFetch bool
	Unwatched                []string
	SettingsTimeoutMs        int64 // the timeout after which deferred requests were sent without rules
}

func (c captureCoverage) describeGap() string {
	switch {
	case c.SettingsTimeoutMs > 0:
		return fmt.Sprintf("the app did not receive its rules within %d s of starting, so its requests went to the real server until rnws attached", c.SettingsTimeoutMs/1000)
	case len(c.Unwatched) > 0:
		return "this runtime does not let rnws capture or mock " + truncateText(strings.Join(c.Unwatched, " and "), 60)
	case !c.HasTimings:
		return "requests that the app made as it started, before rnws attached, are missing and were not mocked"
	case c.HasExpoFetch:
		return "requests from before rnws attached were not mocked and have only a timing; those of Expo's fetch may be missing"
	default:
		return "requests from before rnws attached were not mocked and have only a timing"
	}
}

// ProcessEvent redacts a request or WebSocket event and sets its text. It is a jsruntime event hook.
func (m *Monitor) ProcessEvent(event *timeline.Event) {
	var err error
	switch event.Kind {
	case timeline.Request:
		m.processRequest(event)
	case timeline.Socket:
		err = m.processConnection(event)
	case timeline.Frame:
		err = m.processFrame(event)
	default:
	}
	if err != nil {
		convertToGap(event, SocketGapStream, "the record of a WebSocket could not be read")
	}
}

// convertToGap turns an event from the script into a gap in stream.
func convertToGap(event *timeline.Event, stream, text string) {
	event.Source = timeline.Rnws
	event.Kind = timeline.Gap
	event.Stream = stream
	event.Text = text
	event.Data = nil
}

func (m *Monitor) processRequest(event *timeline.Event) {
	var entry struct {
		Exchange
		Coverage *captureCoverage
	}
	err := json.Unmarshal(event.Data, &entry)
	switch {
	case err != nil:
		convertToGap(event, timeline.Network, "the record of a request could not be read")
	case entry.Coverage != nil:
		convertToGap(event, timeline.Network, entry.Coverage.describeGap())
	default:
		if entry.State == Pending && entry.RuleID != "" {
			for ruleID := range strings.SplitSeq(entry.RuleID, ",") {
				m.rules.countHit(ruleID)
			}
		}
		m.checkBackend(&entry.Exchange, event.DeviceKey())
		entry.redactSecrets(m.log.Redactor())
		entry.populateEvent(event)
	}
}

// redactSecrets replaces each secret with a handle that can be restored only for the origin that sent or received it.
func (e *Exchange) redactSecrets(redactor *redact.Redactor) {
	requestOrigin := parseOrigin(e.URL)
	responseOrigin := parseOrigin(cmp.Or(e.FinalURL, e.URL))
	e.Request.redactSecrets(redactor, requestOrigin)
	e.Response.redactSecrets(redactor, responseOrigin)
	e.URL = redactor.HTTPText(requestOrigin, e.URL)
	e.FinalURL = redactor.HTTPText(responseOrigin, e.FinalURL)
	e.Error = redactor.Text(e.Error)
	for i := range e.Operations {
		e.Operations[i].redactSecrets(redactor)
	}
	e.IsOversized = len(e.URL) > maxURLLength
	e.URL = truncateText(e.URL, maxURLLength)
	e.FinalURL = truncateText(e.FinalURL, maxURLLength)
}

func (m *Message) redactSecrets(redactor *redact.Redactor, origin redact.Origin) {
	for i, header := range m.Headers {
		m.Headers[i][1] = redactor.HTTPHeader(origin, header[0], header[1])
	}
	if m.OmitReason == omitTruncated {
		// Drop the last token: a truncated credential would not match the redaction patterns.
		const maxTokenLength = 200
		if endIndex := strings.LastIndexAny(m.Body, " \n\"'&,<>"); endIndex >= 0 && len(m.Body)-endIndex < maxTokenLength {
			m.Body = m.Body[:endIndex+1]
		}
	}
	m.Body = redactor.HTTPText(origin, m.Body)
}

// populateEvent stores e, which must already be redacted, in event.
func (e *Exchange) populateEvent(event *timeline.Event) {
	event.Kind = timeline.Request
	event.Stream = timeline.Network
	event.Level = e.getLevel()
	event.Text = e.FormatLine() + e.formatSearchText()
	event.Data, _ = json.Marshal(e) // cannot fail: all fields are JSON types
	if len(event.Data) > timeline.MaxTextBytes {
		const omitTooLarge = "too large to store"
		e.Request = Message{Bytes: e.Request.Bytes, OmitReason: omitTooLarge}
		e.Response = Message{Bytes: e.Response.Bytes, OmitReason: omitTooLarge}
		e.IsOversized = true
		event.Data, _ = json.Marshal(e)
	}
}

// parseOrigin returns the origin of url. Unlike net/url, it accepts a URL that contains redaction handles.
func parseOrigin(url string) redact.Origin {
	scheme, authority, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(url, "[redacted#", "[")), "://")
	if endIndex := strings.IndexAny(authority, `/?#\`); endIndex >= 0 {
		authority = authority[:endIndex]
	}
	host := authority[strings.LastIndexByte(authority, '@')+1:]
	if defaultPort := map[string]string{"http": ":80", "https": ":443"}[scheme]; defaultPort != "" {
		host = strings.TrimSuffix(host, defaultPort)
	}
	return redact.Origin(scheme + "://" + host)
}
