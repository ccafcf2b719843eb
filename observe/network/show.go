package network

import (
	"context"
	"fmt"
	"strings"
	"time"

	"rnws/internal/op"
)

// Show is `rnws net show`.
var Show = op.Define(op.Spec{
	Name:     "net show",
	Summary:  "Show one request's headers and bodies",
	Hint:     "headers, bodies",
	Examples: []string{"rnws net show 42"},
	Help:     "Bodies are stored only for URLs on the allowlist: see net bodies.",
	Tool:     "network", Action: "show", Effect: op.Read, Requires: op.Project, Timeout: time.Minute, HasAppData: true,
}, withRules(runShow))

type showInput struct {
	ID int64 `json:"id" help:"the request's id, from the list" hint:"from the list" op:"positional,required" min:"1"`
}

// ShowResult is one request with its headers and bodies.
type ShowResult struct {
	Request
	Mocks Rules `json:"mocks"`
}

func runShow(ctx context.Context, env readEnv, input showInput) (ShowResult, error) {
	request, err := env.Network().findRequest(ctx, input.ID)
	return ShowResult{Request: request, Mocks: env.Network().ListRules()}, err
}

// Text prefixes the lines of the request with > and those of the response with <.
func (result ShowResult) Text() string {
	lines := []string{result.formatRow()}
	if !strings.Contains(lines[0], result.URL) {
		lines = append(lines, "url: "+escapeNewlines(result.URL))
	}
	if result.FinalURL != "" {
		lines = append(lines, "redirected to "+escapeNewlines(result.FinalURL))
	}
	lines = append(lines, result.formatGraphQLErrors()...)
	lines = append(lines, result.Exchange.Request.formatLines("> ")...)
	return result.Mocks.prependTo(strings.Join(append(lines, result.Response.formatLines("< ")...), "\n"))
}

func (m Message) formatLines(prefix string) (lines []string) {
	for _, header := range m.Headers {
		lines = append(lines, prefix+escapeNewlines(header[0]+": "+header[1]))
	}
	if m.Body != "" {
		lines = append(lines, strings.TrimSpace(prefix), prefix+strings.ReplaceAll(m.Body, "\n", "\n"+prefix))
	}
	switch m.OmitReason {
	case "":
	case omitTruncated:
		lines = append(lines, prefix+"[the rest of the body was not kept]")
	case omitNotAllowlisted:
		lines = append(lines, prefix+"[body not kept; to keep later ones: rnws net bodies URL]")
	default:
		lines = append(lines, fmt.Sprintf("%s[body not kept: %s]", prefix, escapeNewlines(m.OmitReason)))
	}
	return lines
}
