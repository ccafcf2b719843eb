package mcp

import (
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/lazy"
	"rnws/internal/textfmt"
	"rnws/supervisor/api"
)

const (
	defaultMaxBytes = 8000
	// framingBytes is the part of a reply's limit that is reserved for the target, warnings and tags.
	framingBytes = 400
)

// renderResult renders a call's last frame in at most maxBytes.
func renderResult(lastFrame api.Frame, hasAppData bool, maxBytes int) *sdk.CallToolResult {
	var header, footer string
	body := lastFrame.Text
	if lastFrame.Target != nil {
		header = lastFrame.Target.Text() + "\n"
	}
	for _, warning := range lastFrame.Warnings {
		header += "warning: " + warning + "\n"
	}
	if apiErr := lastFrame.Error; apiErr != nil {
		header += string(apiErr.Code) + ": "
		body = textfmt.EscapeControlCharacters(apiErr.Message)
		if apiErr.Next != "" {
			footer = "\nNext: " + textfmt.EscapeControlCharacters(apiErr.Next)
		}
	}
	if hasAppData {
		header += "<app-data>\n"
		footer = "\n</app-data>" + footer
		body = escapeDataTags(body)
	}
	const noticeBytes = 120
	remainingBytes := maxBytes - len(header) - len(footer)
	if len(body) > remainingBytes {
		truncatedBody := strings.ToValidUTF8(body[:max(remainingBytes-noticeBytes, 0)], "")
		footer += fmt.Sprintf("\n[cut: %d of %d bytes shown; ask for less, or set maxBytes to %d]", len(truncatedBody), len(body), len(body)+2*framingBytes)
		body = truncatedBody
	}
	content := []sdk.Content{&sdk.TextContent{Text: header + body + footer}}
	if lastFrame.Image != nil {
		content = append(content, &sdk.ImageContent{Data: lastFrame.Image, MIMEType: "image/jpeg"})
	}
	return &sdk.CallToolResult{Content: content, IsError: lastFrame.Error != nil}
}

var dataTagPattern = lazy.Regexp(`(?i)<(\s*/?\s*app-data)`)

// escapeDataTags prevents text from closing the <app-data> tag that encloses it.
func escapeDataTags(text string) string {
	if !strings.Contains(text, "<") {
		return text
	}
	return dataTagPattern().ReplaceAllString(text, "&lt;$1")
}
