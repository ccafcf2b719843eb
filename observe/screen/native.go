package screen

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"

	"rnws/devices"
	"rnws/devices/nativetree"
)

// ParseDump returns the snapshot of a saved uiautomator or idb dump.
func ParseDump(data []byte) (*Snapshot, error) {
	dump, err := nativetree.Parse(data)
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{isInPixels: dump.Platform == devices.Android}
	for _, node := range dump.Nodes {
		snapshot.Screen.Width, snapshot.Screen.Height = max(snapshot.Screen.Width, node.Rect.X+node.Rect.Width), max(snapshot.Screen.Height, node.Rect.Y+node.Rect.Height)
	}
	const maxScreenSize = 20_000
	snapshot.Screen.Width, snapshot.Screen.Height = min(snapshot.Screen.Width, maxScreenSize), min(snapshot.Screen.Height, maxScreenSize)
	snapshot.addNativeNodes(dump.Nodes)
	new(Tracker).assignRefs(snapshot)
	snapshot.evaluateTouchability(nil)
	return snapshot, nil
}

// addNativeNodes converts native nodes to elements and appends them, except nodes that React's tree already contains.
func (s *Snapshot) addNativeNodes(nodes []devices.Node) {
	nativeElements := s.appendNativeElements(nil, nodes, -1)
	mergeControlTexts(nativeElements, s.Screen.Bounds())
	// The window's headline is part of the identity, so that the "Allow" buttons of two dialogs get different refs.
	windowHeadline := ""
	if s.runID == "" {
		windowHeadline = (&Snapshot{Elements: nativeElements}).GetHeadline()
	}
	rectsByName := map[string][]devices.Rect{}
	for _, element := range s.Elements {
		for _, name := range element.listNames() {
			rectsByName[name] = append(rectsByName[name], element.Rect)
		}
	}
	indexes := make([]int, len(nativeElements))
	firstNativeIndex := len(s.Elements)
	for i, element := range nativeElements {
		indexes[i] = -1
		if element.parentIndex >= 0 {
			element.parentIndex = indexes[element.parentIndex]
		}
		if !element.isDuplicateOf(rectsByName) {
			element.identity = strings.Join([]string{windowHeadline, element.Role, element.TestID, element.Name()}, "\x00")
			indexes[i] = len(s.Elements)
			s.Elements = append(s.Elements, element)
		}
	}
	disambiguateIdentities(s.Elements[firstNativeIndex:], func(element Element) any { return element.Rect })
}

func (e Element) listNames() (names []string) {
	for _, name := range []string{e.TestID, e.Text, e.Label, e.Hint} {
		if name != "" {
			names = append(names, normalizeText(name))
		}
	}
	if len(names) == 0 {
		return []string{"\x00" + e.Role}
	}
	return names
}

func (e Element) isDuplicateOf(rectsByName map[string][]devices.Rect) bool {
	for _, name := range e.listNames() {
		for _, rect := range rectsByName[name] {
			if getArea(e.Rect) == 0 || rect.Contains(e.Rect.Center()) {
				return true
			}
		}
	}
	return false
}

func (s *Snapshot) appendNativeElements(elements []Element, nodes []devices.Node, parentIndex int) []Element {
	const frontZ = 1 << 30 // the platform lists only the views of the front window
	for _, node := range nodes {
		nodeRect := node.Rect
		rect := devices.Rect{X: math.Round(nodeRect.X), Y: math.Round(nodeRect.Y), Width: math.Round(nodeRect.Width), Height: math.Round(nodeRect.Height)}
		element := Element{
			Role: node.Role, Text: node.Text, Label: node.Label, Hint: node.Hint, TestID: node.TestID, Rect: rect, VisibleRect: rect,
			Value: node.Value, Length: utf8.RuneCountInString(node.Value), Origin: FromNative,
			IsControl: node.IsPressable || node.Role == "textbox" || node.Role == "button" && (node.IsDisabled || node.Text+node.Label != ""), IsDisabled: node.IsDisabled,
			IsFocused: node.IsFocused, IsChecked: node.IsChecked, IsSelected: node.IsSelected, IsSecure: node.IsPassword,
			attributes: attributes{parentIndex: parentIndex, z: frontZ, zEnd: frontZ, isMultiline: true},
		}
		switch {
		case node.IsScrollable || element.Role == "scroll":
			element.Role = "scroll"
			element.axis = "y"
			if strings.Contains(node.Class, "Horizontal") {
				element.axis = "x"
			}
		case element.IsControl && (element.Role == "" || element.Role == "text" || element.Role == "image"):
			element.Role = "button"
		}
		s.failure = cmp.Or(s.failure, describeErrorView(node.TestID))
		isAppTestID := node.TestID != "" && !strings.Contains(node.TestID, ":id/")
		isRelevant := element.IsControl || isAppTestID || hasReadableText(element.Name()) || element.Role == "scroll" || element.Role == "progress" || element.Role == "webview"
		if !isRelevant || node.Class == "Application" || node.Class == "RootWebArea" {
			elements = s.appendNativeElements(elements, node.Children, parentIndex)
			continue
		}
		element.Role = cmp.Or(element.Role, "view")
		elements = s.appendNativeElements(append(elements, element), node.Children, len(elements))
	}
	return elements
}

// describeErrorView returns a description if id belongs to an error screen, or "". IDs do not depend on the device's
// language.
func describeErrorView(id string) string {
	name := trimResourcePackage(id)
	switch {
	case strings.HasPrefix(id, "android:id/aerr_"):
		return "Android's dialog for an app that has crashed or hangs"
	case name != id && strings.HasPrefix(name, "rn_redbox_"):
		return "React Native's red box"
	default:
		return ""
	}
}
