package web

import (
	"context"
	"fmt"
	"slices"

	"rnws/devices"
	"rnws/internal/cdp"
)

type axValue struct{ Value any }

func (v axValue) String() string {
	if v.Value == nil {
		return ""
	}
	return fmt.Sprint(v.Value)
}

type axNode struct {
	NodeID            string
	BackendDOMNodeID  int
	ChildIDs          []string
	Ignored           bool
	Role, Name, Value axValue
	Properties        []struct {
		Name  string
		Value axValue
	}
}

// domSnapshot provides the bounds and attributes that the accessibility tree lacks. Its attribute names and values are
// indexes into Strings.
type domSnapshot struct {
	Strings   []string
	Documents []struct {
		ScrollOffsetX, ScrollOffsetY float64
		Nodes                        struct {
			BackendNodeID []int
			Attributes    [][]int
		}
		Layout struct {
			NodeIndex []int
			Bounds    [][4]float64
		}
	}
}

// GetNativeTree returns the open dialog, or otherwise the accessibility tree of the front page without its iframes.
func (d *Driver) GetNativeTree(ctx context.Context, id string) ([]devices.Node, error) {
	readDialog := func(currentDialog openDialog) ([]devices.Node, error) {
		return []devices.Node{currentDialog.getNode()}, nil
	}
	return readFront(ctx, d, id, readDialog, func(page pageSession) ([]devices.Node, error) { return page.readTree(ctx) })
}

func (s pageSession) readTree(ctx context.Context) ([]devices.Node, error) {
	size, err := s.measureScreen(ctx)
	if err != nil {
		return nil, err
	}
	var dom domSnapshot
	if err := s.callPage(ctx, "DOMSnapshot.captureSnapshot", cdp.Params{"computedStyles": []string{}}, &dom); err != nil {
		return nil, err
	}
	var tree struct{ Nodes []axNode }
	if err := s.callPage(ctx, "Accessibility.getFullAXTree", nil, &tree); err != nil {
		return nil, err
	}
	if len(tree.Nodes) == 0 || len(dom.Documents) == 0 || len(dom.Documents[0].Layout.Bounds) == 0 {
		return nil, devices.ErrNoTree.New("the page has not been laid out yet").WithNext("try again")
	}
	domNodes := dom.indexNodes(size)
	axNodes := map[string]axNode{}
	for _, node := range tree.Nodes {
		axNodes[node.NodeID] = node
	}
	var convertSubtree func(ax axNode) []devices.Node
	convertSubtree = func(ax axNode) []devices.Node {
		node := ax.toNode(domNodes[ax.BackendDOMNodeID])
		if node.Role != "textbox" && node.Role != "text" { // the children of these roles only repeat the text
			for _, childID := range ax.ChildIDs {
				node.Children = append(node.Children, convertSubtree(axNodes[childID])...)
			}
		}
		if node.Role == "header" && len(node.Children) == 1 && node.Children[0].Text == node.Label {
			// Merge the child, or the text would be listed and matched twice.
			node.Text = node.Label
			node.Label = ""
			node.Children = nil
		}
		if ax.Ignored || ax.NodeID == "" {
			return node.Children
		}
		return []devices.Node{node}
	}
	return convertSubtree(tree.Nodes[0]), nil
}

// indexNodes returns the bounds and attributes of each DOM node, by backend node ID.
func (dom domSnapshot) indexNodes(screen devices.Screen) map[int]devices.Node {
	document := dom.Documents[0]
	domNodes := map[int]devices.Node{}
	pointsPerPixel := screen.Width / document.Layout.Bounds[0][2] // the first bounds are the viewport's
	for i, index := range document.Layout.NodeIndex {
		bounds := document.Layout.Bounds[i]
		attributes := map[string]string{}
		for pair := range slices.Chunk(document.Nodes.Attributes[index], 2) {
			if pair[1] >= 0 {
				attributes[dom.Strings[pair[0]]] = dom.Strings[pair[1]]
			}
		}
		domNodes[document.Nodes.BackendNodeID[index]] = devices.Node{
			Rect:   devices.Rect{X: bounds[0] - document.ScrollOffsetX, Y: bounds[1] - document.ScrollOffsetY, Width: bounds[2], Height: bounds[3]}.Scale(pointsPerPixel),
			TestID: attributes["data-testid"], Hint: attributes["placeholder"],
			IsPassword: attributes["type"] == "password", IsPressable: attributes["tabindex"] == "0",
		}
	}
	return domNodes
}

func (ax axNode) toNode(node devices.Node) devices.Node {
	node.Class = ax.Role.String()
	node.Label = ax.Name.String()
	switch node.Class {
	case "StaticText":
		node.Role = "text"
		node.Text = node.Label
		node.Label = ""
	case "textbox", "searchbox", "spinbutton":
		node.Role = "textbox"
		node.Value = ax.Value.String()
		node.IsPressable = true
	case "button", "link", "tab", "switch", "checkbox", "radio", "slider":
		node.Role = node.Class
		node.IsPressable = true
	default:
		node.Role = map[string]string{"image": "image", "heading": "header", "progressbar": "progress", "Iframe": "webview"}[node.Class]
	}
	flags := map[string]*bool{"disabled": &node.IsDisabled, "focused": &node.IsFocused, "checked": &node.IsChecked, "selected": &node.IsSelected}
	for _, property := range ax.Properties {
		flag := flags[property.Name]
		if flag != nil {
			*flag = property.Value.String() == "true"
		}
	}
	return node
}
