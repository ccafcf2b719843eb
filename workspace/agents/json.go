package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	serverName = "rnws"
	whitespace = " \t\r\n"
)

// newJSONEntryTransform returns a transform that adds entry to the object at the path keys, in JSON that may have
// comments.
func newJSONEntryTransform(entry string, keys ...string) transform {
	return func(text, eol string) (string, error) {
		text, node, err := parseJSONC(text, eol)
		if err != nil {
			return "", err
		}
		indent := detectIndent(node)
		path := append(slices.Clone(keys), serverName)
		for depth, key := range path {
			_, isObject := node.Value.(*hujson.Object)
			if !isObject {
				return "", fmt.Errorf("%s is not an object", cmp.Or(strings.Join(path[:depth], "."), "the top-level value"))
			}
			child := findMember(node, key)
			if child == nil {
				value := entry
				for _, parentKey := range slices.Backward(path[depth+1:]) {
					value = fmt.Sprintf("{%q:%s}", parentKey, value)
				}
				return insertMember(text, node, key, value, indent, eol), nil
			}
			node = child
		}
		return text, nil
	}
}

func newOpenCodeTransform(command []string) transform {
	return func(text, eol string) (string, error) { return addOpenCodeEntry(text, eol, encodeLiteral(command)) }
}

// addOpenCodeEntry adds the server under mcp.servers if the file uses that layout of OpenCode 2, and otherwise
// directly under mcp, which every version reads.
func addOpenCodeEntry(text, eol, commandJSON string) (string, error) {
	_, root, err := parseJSONC(text, eol)
	if err != nil {
		return "", err
	}
	mcp := findMember(root, "mcp")
	servers := findMember(mcp, "servers")
	if servers != nil && findMember(servers, "type") == nil && findMember(mcp, serverName) == nil {
		// This layout has no numeric timeout field. The OpenCode versions that read it reset their timeout on progress
		// notifications.
		return newJSONEntryTransform(`{"type":"local","command":`+commandJSON+`}`, "mcp", "servers")(text, eol)
	}
	// The default of 60 s would cancel a native build. The value is in milliseconds.
	return newJSONEntryTransform(`{"type":"local","command":`+commandJSON+`,"timeout":1800000}`, "mcp")(text, eol)
}

// parseJSONC parses text. If text contains only comments, it appends an empty object and returns the new text.
func parseJSONC(text, eol string) (string, *hujson.Value, error) {
	// Limit the parser's recursion depth. Real config files have far fewer brackets.
	if strings.Count(text, "{")+strings.Count(text, "[") > 10_000 {
		return "", nil, errors.New("the file has more than 10000 brackets")
	}
	if _, err := hujson.Parse([]byte(text + "\n{}")); err == nil {
		text = appendParagraph(text, "{}\n", eol)
	}
	root, err := hujson.Parse([]byte(text + "\n")) // the newline terminates a line comment at EOF
	if err != nil {
		return "", nil, fmt.Errorf("the file is not JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return text, &root, nil
}

func listMembers(value *hujson.Value) []hujson.ObjectMember {
	if value != nil {
		if object, ok := value.Value.(*hujson.Object); ok {
			return object.Members
		}
	}
	return nil
}

// findMember returns the value of the last member with name, which overrides earlier ones, or nil.
func findMember(object *hujson.Value, name string) *hujson.Value {
	for _, member := range slices.Backward(listMembers(object)) {
		if member.Name.Value.(hujson.Literal).String() == name {
			return &member.Value
		}
	}
	return nil
}

// detectIndent returns the file's indentation unit.
func detectIndent(root *hujson.Value) string {
	members := listMembers(root)
	if len(members) > 0 && bytes.Contains(members[0].Name.BeforeExtra, []byte("\n")) {
		leadingText := string(members[0].Name.BeforeExtra)
		return getLineIndent(leadingText, len(leadingText))
	}
	return "  "
}

// getLineIndent returns the leading whitespace of the line that contains offset.
func getLineIndent(text string, offset int) string {
	line := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// insertMember appends a member to object, after any trailing comments.
func insertMember(text string, object *hujson.Value, key, value, indent, eol string) string {
	closingBraceIndex := object.EndOffset - 1
	contentEnd := len(strings.TrimRight(text[:closingBraceIndex], whitespace))
	prefix := text[:contentEnd]
	suffix := text[contentEnd:]
	objectIndent := getLineIndent(text, object.StartOffset)
	memberIndent := objectIndent + indent
	comma := ""
	members := listMembers(object)
	if len(members) > 0 {
		lastMember := members[len(members)-1]
		if bytes.Contains(lastMember.Name.BeforeExtra, []byte("\n")) {
			memberIndent = getLineIndent(text, lastMember.Name.StartOffset)
		}
		if lastMember.Value.AfterExtra != nil {
			comma = "," // the file has trailing commas
		} else {
			prefix = text[:lastMember.Value.EndOffset] + "," + text[lastMember.Value.EndOffset:contentEnd]
		}
	}
	if !strings.Contains(text[contentEnd:closingBraceIndex], "\n") {
		suffix = eol + objectIndent + suffix
	}
	var formattedValue bytes.Buffer
	_ = json.Indent(&formattedValue, []byte(value), memberIndent, indent) // cannot fail: the entries are valid JSON
	return prefix + strings.ReplaceAll(fmt.Sprintf("\n%s%q: %s%s", memberIndent, key, &formattedValue, comma), "\n", eol) + suffix
}
