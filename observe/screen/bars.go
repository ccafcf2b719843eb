package screen

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"rnws/devices"
	"rnws/observe/inject"
)

// Dimensions of the platforms' standard bars, in points.
const (
	androidTabBarHeight    = 80
	androidMaxTabWidth     = 168
	androidToolbarHeight   = 56
	iosTabBarHeight        = 49
	iosHomeIndicatorHeight = 34
	iosToolbarHeight       = 44
	iosMaxStatusBarHeight  = 62
)

// barGeometry is an inject.NativeBar with the measurements that position it on the screen.
type barGeometry struct {
	inject.NativeBar
	hostRect devices.Rect
	screen   devices.Screen
	isIOS    bool
}

func (b barGeometry) isTabBar() bool { return b.Kind == "tabs" }

// GetHostID returns the script's id of the React host that renders e, or whose props define it. It is 0 if there is none.
func (e Element) GetHostID() int { return cmp.Or(e.hostID, e.barHostID) }

// addNativeBars appends the items of the native bars to snapshot, and returns the bars as occluders.
func (sr *screenReader) addNativeBars(ctx context.Context, snapshot *Snapshot, r *reading) (occluders []occluder) {
	locator := barLocator{cache: &sr.env.Screens().barLayouts, device: sr.getDevice().Key(), reactElements: snapshot.Elements}
	locator.driver, locator.deviceID = sr.getDriver()
	for _, bar := range r.Bars {
		geometry := barGeometry{NativeBar: bar, hostRect: r.convertToScreen(snapshot.Screen, bar.Rect, bar.Window), screen: snapshot.Screen, isIOS: r.platform == devices.IOS}
		nodes := locator.locateItems(ctx, geometry)
		snapshot.Elements = append(snapshot.Elements, geometry.createElements(r.RunID, nodes)...)
		occluders = append(occluders, geometry.createOccluder(nodes))
	}
	return occluders
}

// createElements returns the elements of the displayed items. nodes has one entry per item; a node with no area is not
// displayed.
func (b barGeometry) createElements(runID string, nodes []devices.Node) (elements []Element) {
	for index, item := range b.Items {
		node := nodes[index]
		if getArea(node.Rect) == 0 {
			continue
		}
		rect := devices.Rect{X: math.Round(node.Rect.X), Y: math.Round(node.Rect.Y), Width: math.Round(node.Rect.Width), Height: math.Round(node.Rect.Height)}
		element := Element{
			Role: "button", Text: item.Text, Label: item.Label, TestID: item.TestID, Component: b.Component, Origin: FromNative,
			Rect: rect, VisibleRect: rect, IsControl: true, IsSelected: item.IsSelected, IsDisabled: item.IsDisabled,
			attributes: attributes{identity: fmt.Sprint(runID, " ", item.HostID, " ", item.Kind, " ", index, " ", item.Text), barHostID: item.HostID, parentIndex: -1, z: b.Z, zEnd: b.Z},
		}
		if b.isTabBar() {
			element.Role = "tab"
		} else {
			element.Label = cmp.Or(node.Label, item.Label)
			element.TestID = cmp.Or(item.TestID, node.TestID)
		}
		elements = append(elements, element)
	}
	return elements
}

// createOccluder returns the area in which the bar receives touches.
func (b barGeometry) createOccluder(nodes []devices.Node) occluder {
	row := b.estimateRow()
	var itemBounds devices.Rect
	for _, node := range nodes {
		itemBounds = uniteRects(itemBounds, node.Rect)
	}
	if getArea(itemBounds) > 0 {
		row.Y, row.Height = itemBounds.Y, itemBounds.Height
	}
	if !b.isTabBar() {
		if !b.isIOS && !b.IsTranslucent {
			return occluder{} // Android lays the content out below an opaque toolbar
		}
		if !b.isIOS || row.Y <= iosMaxStatusBarHeight { // the bar extends behind the status bar
			row = uniteRects(row, devices.Rect{X: row.X, Y: max(0, row.Y-iosMaxStatusBarHeight), Width: row.Width, Height: 1})
		}
		return occluder{rect: row, z: b.Z, name: "the header"}
	}
	const minDockedWidthFraction = 0.9
	isFloating := b.isIOS && getArea(itemBounds) > 0 && itemBounds.Width < minDockedWidthFraction*row.Width
	if isFloating {
		return occluder{rect: itemBounds, z: b.Z, name: "the tab bar"}
	}
	row.Height = b.hostRect.Y + b.hostRect.Height - row.Y
	return occluder{rect: row, z: b.Z, name: "the tab bar"}
}

// estimateRow returns the row of items, according to the platform's standard dimensions.
func (b barGeometry) estimateRow() devices.Rect {
	row := b.hostRect
	hostBottom := row.Y + row.Height
	if row.Width == 0 {
		row.X, row.Width = 0, b.screen.Width
	}
	switch {
	case b.isTabBar() && b.isIOS:
		hasHomeIndicator := b.screen.Height > 2*b.screen.Width
		if hasHomeIndicator {
			hostBottom = min(hostBottom, b.screen.Height-iosHomeIndicatorHeight)
		}
		row.Y, row.Height = hostBottom-iosTabBarHeight, iosTabBarHeight
	case b.isTabBar():
		row.Y, row.Height = min(hostBottom, b.screen.Height-b.screen.Insets.Bottom)-androidTabBarHeight, androidTabBarHeight
	case b.isIOS && row.Height == 0: // some react-native-screens versions lay out the header config view with height 0, at the top of the content
		row.Y, row.Height = row.Y-iosToolbarHeight, iosToolbarHeight
		if row.Y < 0 {
			row.Y = iosMaxStatusBarHeight
		}
	case b.isIOS:
		row.Height = iosToolbarHeight
	default:
		row.Y, row.Height = max(row.Y, b.screen.Insets.Top), androidToolbarHeight
	}
	return row
}

// estimateItems returns standard item positions, for use when no native tree is available.
func (b barGeometry) estimateItems() []devices.Node {
	row := b.estimateRow()
	nodes := make([]devices.Node, len(b.Items))
	itemWidth := row.Height
	left := row.X
	if b.isTabBar() {
		itemWidth = row.Width / float64(len(b.Items))
		if !b.isIOS {
			itemWidth = min(itemWidth, androidMaxTabWidth)
		}
		left += (row.Width - itemWidth*float64(len(b.Items))) / 2
	}
	firstRightIndex := slices.IndexFunc(b.Items, func(item inject.BarItem) bool { return item.Kind == "right" })
	for index := range b.Items {
		if index == firstRightIndex {
			left = row.X + row.Width - itemWidth*float64(len(b.Items))
		}
		nodes[index].Rect = devices.Rect{X: left + float64(index)*itemWidth, Y: row.Y, Width: itemWidth, Height: row.Height}
	}
	return nodes
}

func uniteRects(a, b devices.Rect) devices.Rect {
	if getArea(a) == 0 {
		return b
	}
	if getArea(b) == 0 {
		return a
	}
	x, y := min(a.X, b.X), min(a.Y, b.Y)
	return devices.Rect{X: x, Y: y, Width: max(a.X+a.Width, b.X+b.Width) - x, Height: max(a.Y+a.Height, b.Y+b.Height) - y}
}
