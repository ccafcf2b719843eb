package nativetree

import (
	"encoding/json"
	"fmt"
	"slices"

	"rnws/devices"
)

type idbElement struct {
	Type, Subrole string
	Label         string `json:"AXLabel"`
	ID            string `json:"AXUniqueId"`
	Value         any    `json:"AXValue"`
	Frame         devices.Rect
	Enabled       *bool
	Children      []idbElement // set if idb ran with --nested
}

func parseIDB(data []byte) ([]devices.Node, error) {
	var elements []idbElement
	if err := json.Unmarshal(data, &elements); err != nil {
		return nil, newMalformedError("%w", err)
	}
	if !slices.ContainsFunc(elements, func(element idbElement) bool { return element.Frame.Width > 0 || len(element.Children) > 0 }) {
		return nil, devices.ErrNoTree.New("idb returned an empty tree, which can happen while an app starts").WithNext("try again, or: rnws screenshot")
	}
	return convertIDBElements(elements), nil
}

func convertIDBElements(elements []idbElement) (nodes []devices.Node) {
	for _, element := range elements {
		node := devices.Node{
			Role: getIOSRole(element.Type), Class: element.Type, Label: element.Label, TestID: element.ID, Rect: element.Frame, Children: convertIDBElements(element.Children),
			IsDisabled: element.Enabled != nil && !*element.Enabled,
			IsPassword: element.Type == "SecureTextField" || element.Subrole == "AXSecureTextField",
		}
		value := ""
		if element.Value != nil {
			value = fmt.Sprint(element.Value)
		}
		switch node.Role {
		case "text", "header":
			node.Text = element.Label
			node.Label = ""
		case "textbox":
			node.Value = value
			node.IsPressable = true
		case "switch", "checkbox", "radio":
			node.IsChecked = value == "1" || value == "true"
			node.IsPressable = true
		case "button", "link", "tab", "slider":
			node.Text = value
			node.IsPressable = true
		case "scroll":
			node.IsScrollable = true
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func getIOSRole(elementType string) string {
	return map[string]string{
		"Button": "button", "PopUpButton": "button", "Cell": "button", "Link": "link", "Tab": "tab",
		"StaticText": "text", "Heading": "header", "Image": "image", "WebView": "webview",
		"TextField": "textbox", "SecureTextField": "textbox", "SearchField": "textbox", "TextArea": "textbox", "TextView": "textbox",
		"Switch": "switch", "Toggle": "switch", "CheckBox": "checkbox", "RadioButton": "radio", "Slider": "slider",
		"ScrollView": "scroll", "ScrollArea": "scroll", "Table": "scroll", "CollectionView": "scroll",
		"ProgressIndicator": "progress", "ActivityIndicator": "progress",
	}[elementType]
}
