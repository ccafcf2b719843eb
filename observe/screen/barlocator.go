package screen

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"rnws/devices"
	"rnws/internal/panics"
	"rnws/observe/inject"
)

// pointProber is a driver that can read the element at a point. It finds bar items that the driver's NativeTree omits.
type pointProber interface {
	DescribePoint(ctx context.Context, id string, point devices.Point) (devices.Node, error)
}

// barLayoutCache stores the positions of bar items, since reading a native tree takes seconds.
type barLayoutCache struct {
	mu      sync.Mutex
	layouts map[string]barLayout
}

type barLayout struct {
	nodes       []devices.Node // contains one entry per bar item
	retryDelay  time.Duration  // zero if every item was found
	measureTime time.Time
}

func (c *barLayoutCache) get(key string) (barLayout, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	layout, isFound := c.layouts[key]
	return layout, isFound
}

func (c *barLayoutCache) set(key string, layout barLayout) {
	const maxEntries = 256
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.layouts == nil || len(c.layouts) >= maxEntries {
		c.layouts = map[string]barLayout{}
	}
	c.layouts[key] = layout
}

// barLocator finds the rectangles of the native bars' items for one snapshot. It reads the native tree at most once.
type barLocator struct {
	cache         *barLayoutCache
	device        devices.DeviceKey
	driver        devices.Driver // nil if only the app's JavaScript is reachable
	deviceID      string
	reactElements []Element

	hasReadTree bool
	treeNodes   []devices.Node // the native tree's nodes as a flat list
	treeErr     error
}

// locateItems returns one node per item of bar. The node of an item that is not displayed is the zero value.
func (l *barLocator) locateItems(ctx context.Context, bar barGeometry) []devices.Node {
	const minRetryDelay = time.Second
	const maxRetryDelay = 5 * time.Minute
	key := l.getCacheKey(bar)
	layout, isCached := l.cache.get(key)
	// A native tree contains only the front window.
	isBehindModal := slices.ContainsFunc(l.reactElements, func(element Element) bool { return element.isModal && element.z > bar.Z })
	switch {
	case isCached && (layout.retryDelay == 0 || isBehindModal || time.Since(layout.measureTime) < layout.retryDelay):
		return layout.nodes
	case l.driver == nil || isBehindModal || len(bar.Items) == 0:
		return bar.estimateItems()
	}
	nodes, err := l.measureItems(ctx, bar)
	switch {
	case ctx.Err() != nil:
		return bar.estimateItems()
	case err != nil: // for example, uiautomator fails on a screen that never stops animating
		nodes = bar.estimateItems()
		layout.retryDelay = maxRetryDelay
	case hasMissingItem(nodes): // the bar may not be laid out yet
		layout.retryDelay = min(max(2*layout.retryDelay, minRetryDelay), maxRetryDelay)
	default:
		layout.retryDelay = 0
	}
	l.cache.set(key, barLayout{nodes: nodes, retryDelay: layout.retryDelay, measureTime: time.Now()})
	return nodes
}

// getCacheKey returns a key that includes every input of the items' positions.
func (l *barLocator) getCacheKey(bar barGeometry) string {
	items := slices.Clone(bar.Items)
	for index := range items {
		items[index].IsSelected = false
		items[index].IsDisabled = false
		hasScreenSpecificLabel := bar.isIOS && items[index].Kind == "back"
		if !hasScreenSpecificLabel {
			items[index].HostID = 0
		}
	}
	return fmt.Sprintf("%v %v %v %v %#v", l.device, bar.screen.Bounds(), bar.screen.Insets, bar.estimateRow(), items)
}

func hasMissingItem(nodes []devices.Node) bool {
	return slices.ContainsFunc(nodes, func(node devices.Node) bool { return getArea(node.Rect) == 0 })
}

func (l *barLocator) measureItems(ctx context.Context, bar barGeometry) ([]devices.Node, error) {
	if !l.hasReadTree {
		tree, err := l.driver.GetNativeTree(ctx, l.deviceID)
		l.hasReadTree = true
		l.treeNodes = flattenNodes(nil, tree)
		l.treeErr = err
	}
	if l.treeErr != nil {
		return nil, l.treeErr
	}
	nodes := matchBarItems(bar, l.treeNodes, l.reactElements)
	prober, canProbe := l.driver.(pointProber)
	if !canProbe || !hasMissingItem(nodes) {
		return nodes, nil
	}
	var probedNodes []devices.Node
	for _, row := range bar.getPossibleRows() {
		rowNodes, err := probeRow(ctx, prober, l.deviceID, row)
		if err != nil {
			return nil, err
		}
		probedNodes = append(probedNodes, rowNodes...)
	}
	return matchBarItems(bar, probedNodes, l.reactElements), nil
}

func flattenNodes(flatNodes, nodes []devices.Node) []devices.Node {
	for _, node := range nodes {
		children := node.Children
		node.Children = nil
		flatNodes = flattenNodes(append(flatNodes, node), children)
	}
	return flatNodes
}

// getPossibleRows returns the rows that may contain the items. On an iPad it includes the top of the tab host, where
// iPadOS 18 draws the tab bar.
func (b barGeometry) getPossibleRows() []devices.Rect {
	const minTabletSide = 600
	const tabletStatusBarHeight = 24
	rows := []devices.Rect{b.estimateRow()}
	if b.isTabBar() && b.isIOS && min(b.screen.Width, b.screen.Height) >= minTabletSide {
		rows = append(rows, devices.Rect{X: b.hostRect.X, Y: b.hostRect.Y + tabletStatusBarHeight, Width: b.hostRect.Width, Height: iosTabBarHeight})
	}
	return rows
}

// probeRow returns the distinct elements along the middle of row. It fails only if every probe does.
func probeRow(ctx context.Context, prober pointProber, deviceID string, row devices.Rect) ([]devices.Node, error) {
	const maxConcurrentProbes = 4
	const probeSpacing = 30 // no bar item is narrower than probeSpacing
	nodes := make([]devices.Node, max(1, int(row.Width/probeSpacing)))
	var probes errgroup.Group
	probes.SetLimit(maxConcurrentProbes)
	for index := range nodes {
		probes.Go(panics.Wrap(func() (err error) {
			point := devices.Point{X: row.X + (float64(index)+0.5)*row.Width/float64(len(nodes)), Y: row.Center().Y}
			nodes[index], err = prober.DescribePoint(ctx, deviceID, point)
			return err
		}))
	}
	err := probes.Wait()
	nodes = slices.DeleteFunc(nodes, func(node devices.Node) bool { return getArea(node.Rect) == 0 })
	if len(nodes) == 0 {
		return nil, err
	}
	return slices.CompactFunc(nodes, func(a, b devices.Node) bool { return a.Rect == b.Rect }), nil
}

// matchBarItems assigns nodes to the items of bar by testID or name. The remaining buttons are assigned in order to
// the items that the platform labels itself: the back button and icons.
func matchBarItems(bar barGeometry, nodes []devices.Node, reactElements []Element) []devices.Node {
	const tolerance = 16 // in points, above and below an estimated row
	rows := bar.getPossibleRows()
	candidates := slices.DeleteFunc(slices.Clone(nodes), func(node devices.Node) bool {
		isInRow := func(row devices.Rect) bool {
			return math.Abs(node.Rect.Center().Y-row.Center().Y) <= row.Height/2+tolerance && node.Rect.Height <= 2*row.Height
		}
		isSameView := func(element Element) bool { return isSameRect(element.Rect, node.Rect) }
		isControl := node.IsPressable || node.IsSelected || node.IsDisabled
		return !isControl || node.Role == "text" || !slices.ContainsFunc(rows, isInRow) || slices.ContainsFunc(reactElements, isSameView)
	})
	slices.SortStableFunc(candidates, func(a, b devices.Node) int { return cmp.Compare(a.Rect.X, b.Rect.X) })
	matchedNodes := make([]devices.Node, len(bar.Items))
	assignFirst := func(itemIndex int, matches func(devices.Node) bool) {
		index := slices.IndexFunc(candidates, matches)
		if index >= 0 && getArea(matchedNodes[itemIndex].Rect) == 0 {
			matchedNodes[itemIndex] = candidates[index]
			candidates = slices.Delete(candidates, index, index+1)
		}
	}
	for index, item := range bar.Items {
		assignFirst(index, func(node devices.Node) bool { return matchesBarItem(item, node) })
	}
	if bar.isIOS {
		for index, item := range bar.Items {
			if item.Kind == "back" || item.Text == "" {
				assignFirst(index, func(node devices.Node) bool {
					return bar.isTabBar() || (item.Kind == "right") == (node.Rect.Center().X > rows[0].Center().X)
				})
			}
		}
	}
	return matchedNodes
}

// matchesBarItem reports whether node represents item. It ignores the badge that Android appends to a tab's label. The
// back button's label is localized, so it is not compared.
func matchesBarItem(item inject.BarItem, node devices.Node) bool {
	if item.Kind == "back" {
		return node.TestID == "BackButton" || strings.HasSuffix(node.Class, ".ImageButton")
	}
	name := normalizeText(cmp.Or(item.Label, item.Text))
	label := normalizeText(node.Label)
	return item.TestID != "" && item.TestID == node.TestID || name != "" && (label == name || strings.HasPrefix(label, name+", "))
}

func isSameRect(a, b devices.Rect) bool {
	const tolerance = 1.5
	return max(math.Abs(a.X-b.X), math.Abs(a.Y-b.Y), math.Abs(a.Width-b.Width), math.Abs(a.Height-b.Height)) <= tolerance
}
