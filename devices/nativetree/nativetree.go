// Package nativetree parses the accessibility trees that uiautomator and idb print.
package nativetree

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rnws/devices"
	"rnws/internal/apierror"
)

// The limits of a dump, far above those of any real screen.
const (
	MaxBytes      = 32 << 20
	maxDepth      = 1000
	maxDelimiters = 200_000 // the number of < and { characters; each node has one or two
)

// Dump is a parsed tree. Android rectangles are in pixels, because the dump does not include the density.
type Dump struct {
	Platform devices.Platform
	Nodes    []devices.Node
}

// Parse parses the output of "uiautomator dump" or "idb ui describe-all", in UTF-8 or UTF-16 and with any line
// endings. It returns devices.ErrNoTree if the tool reported no tree.
func Parse(data []byte) (Dump, error) {
	if len(data) > MaxBytes {
		return Dump{}, newMalformedError("it is larger than %d MiB", MaxBytes>>20)
	}
	if bytes.Count(data, []byte("<"))+bytes.Count(data, []byte("{")) > maxDelimiters {
		return Dump{}, newMalformedError("it has more than %d tags or objects", maxDelimiters)
	}
	// PowerShell saves output as UTF-16.
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return Dump{}, newMalformedError("%w", err)
	}
	data = bytes.TrimSpace(data)
	xmlStart := bytes.Index(data, []byte("<hierarchy"))
	_, toolError, hasToolError := bytes.Cut(data, []byte("ERROR: "))
	switch {
	case bytes.HasPrefix(data, []byte("[")):
		nodes, err := parseIDB(data)
		return Dump{devices.IOS, nodes}, err
	case xmlStart >= 0:
		nodes, err := parseUIAutomator(data[xmlStart:])
		return Dump{devices.Android, nodes}, err
	case hasToolError:
		return Dump{}, devices.ErrNoTree.New("uiautomator returned no tree: %.200s", toolError).WithNext("try again when the screen is not animating")
	default:
		return Dump{}, newMalformedError("it contains neither uiautomator's XML nor idb's JSON")
	}
}

func newMalformedError(format string, args ...any) error {
	return apierror.InvalidInput.New("the dump cannot be read: "+format, args...).
		WithNext("save the output of: adb exec-out uiautomator dump /dev/tty, or: idb ui describe-all")
}

// ScaleNodes multiplies every rectangle by factor, in place.
func ScaleNodes(nodes []devices.Node, factor float64) {
	for i := range nodes {
		nodes[i].Rect = nodes[i].Rect.Scale(factor)
		ScaleNodes(nodes[i].Children, factor)
	}
}

// Flatten returns the nodes in pre-order.
func Flatten(nodes []devices.Node) []devices.Node { return appendFlattened(nil, nodes) }

func appendFlattened(flatNodes, nodes []devices.Node) []devices.Node {
	for _, node := range nodes {
		flatNodes = appendFlattened(append(flatNodes, node), node.Children)
	}
	return flatNodes
}
