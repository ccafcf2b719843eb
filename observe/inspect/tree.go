package inspect

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/observe/inject"
)

// Tree is `rnws tree`.
var Tree = op.Define(op.Spec{
	Name:     "tree",
	Summary:  "Show the app's React components, with testIDs and rectangles",
	Examples: []string{"rnws tree CartScreen --depth 3"},
	Help: "Shows the app's own components, and the views that have text, a testID, a label or a press handler. Each line " +
		`has the format: Name #testID "text" x,y WIDTHxHEIGHT. Each inactive screen is collapsed to one line. ` +
		"The components inside libraries and workspace packages are omitted.",
	Tool: "component_tree", Effect: op.Read, Requires: op.Runtime, Timeout: 15 * time.Second, HasAppData: true,
}, runTree)

type treeInput struct {
	Find     string `json:"find" help:"show only nodes whose name, testID, label or text contains this string, with their ancestors and descendants" hint:"name, testID or text" op:"positional"`
	Depth    int    `json:"depth" help:"the maximum tree depth to show" hint:"max levels" min:"1"`
	Full     bool   `json:"full" help:"include every component and view, including library components" hint:"library nodes too"`
	Packages bool   `json:"packages" help:"include the components inside workspace packages" hint:"workspace internals too"`
	Hidden   bool   `json:"hidden" help:"include mounted nodes that are hidden" hint:"hidden nodes too"`
	Limit    int    `json:"limit" help:"the maximum number of lines" default:"500" min:"1" max:"5000" op:"cli"`
}

// Rect is a rectangle in the window, in density-independent points.
type Rect struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func (r Rect) String() string {
	return strconv.Itoa(r.X) + "," + strconv.Itoa(r.Y) + " " + strconv.Itoa(r.Width) + "x" + strconv.Itoa(r.Height)
}

// Node is a component or a view. It never includes a text field's value.
type Node struct {
	Name                   string `json:"name"`
	Depth                  int    `json:"depth"`
	Key                    string `json:"key,omitempty"`
	TestID                 string `json:"testID,omitempty"`
	Text                   string `json:"text,omitempty"`
	Label                  string `json:"label,omitempty"`
	Role                   string `json:"role,omitempty"`
	Pressable              bool   `json:"pressable,omitempty"`
	Disabled               bool   `json:"disabled,omitempty"`
	Hidden                 bool   `json:"hidden,omitempty"`
	Rect                   *Rect  `json:"rect,omitempty"`
	OmittedDescendantCount int    `json:"below,omitempty"` // the number of descendants beyond the depth limit
}

func (n Node) String() string {
	parts := append(make([]string, 0, 8), textfmt.QuoteIfNeeded(n.Name))
	if n.TestID != "" {
		parts = append(parts, "#"+textfmt.QuoteIfNeeded(n.TestID))
	} else if n.Key != "" {
		parts = append(parts, "key="+textfmt.QuoteIfNeeded(n.Key))
	}
	if n.Text != "" {
		parts = append(parts, strconv.Quote(n.Text))
	}
	if n.Label != "" && n.Label != n.Text {
		parts = append(parts, "label="+strconv.Quote(n.Label))
	}
	if n.Disabled {
		parts = append(parts, "disabled")
	}
	if n.Hidden {
		parts = append(parts, "(hidden)")
	}
	if n.Rect != nil {
		parts = append(parts, n.Rect.String())
	}
	if n.OmittedDescendantCount > 0 {
		parts = append(parts, fmt.Sprintf("(+%d below)", n.OmittedDescendantCount))
	}
	return strings.Join(parts, " ")
}

// TreeResult lists the tree's nodes in depth-first order.
type TreeResult struct {
	Nodes      []Node `json:"nodes"`
	TotalCount int    `json:"total"`             // the count includes truncated nodes
	IsPartial  bool   `json:"partial,omitempty"` // the app has more fibers than one traversal visits
}

func runTree(ctx context.Context, env runtimeEnv, input treeInput) (TreeResult, error) {
	maxBytes := env.Caller().MaxReplyBytes
	if maxBytes > 0 {
		const minLineBytes = 16
		input.Limit = min(input.Limit, maxBytes/minLineBytes+1)
	}
	result, err := inject.GetTree[TreeResult](ctx, env.Runtime(), inject.TreeQuery{
		SearchText: input.Find, MaxDepth: input.Depth, MaxNodes: input.Limit, IsFull: input.Full, IncludesPackages: input.Packages, IncludesHidden: input.Hidden,
	})
	switch {
	case err != nil:
		return result, err
	case result.TotalCount == 0 && input.Find != "":
		return result, inject.ErrNotFound.New("no node in the tree matches %q", input.Find).
			WithNext("rnws tree, or add --hidden for other screens and --full for libraries")
	}
	return result.truncate(maxBytes), nil
}

// formatLine indents the node by its depth. Beyond maxIndent it prints the depth as a number, to save space.
func (n Node) formatLine() string {
	const maxIndent = 24
	if n.Depth > maxIndent {
		return fmt.Sprintf("%*s%d> %s\n", maxIndent, "", n.Depth, n)
	}
	return strings.Repeat(" ", n.Depth) + n.String() + "\n"
}

func (r TreeResult) truncate(maxBytes int) TreeResult {
	const footerBytes = 400
	replyBudget := textfmt.NewBudget(maxBytes, footerBytes)
	for i, node := range r.Nodes {
		if !replyBudget.Consume(len(node.formatLine())) {
			r.Nodes = r.Nodes[:i]
			break
		}
	}
	return r
}

// Text returns a line for each node.
func (r TreeResult) Text() string {
	if r.TotalCount == 0 {
		return "the app has rendered no app components; see rnws errors, or rnws tree --full"
	}
	var text strings.Builder
	for _, node := range r.Nodes {
		text.WriteString(node.formatLine())
	}
	if omittedCount := r.TotalCount - len(r.Nodes); omittedCount > 0 {
		fmt.Fprintf(&text, "… %d more; narrow it with find or depth\n", omittedCount)
	}
	if r.IsPartial {
		text.WriteString("… the app has too many fibers to read them all\n")
	}
	return strings.TrimSuffix(text.String(), "\n")
}
