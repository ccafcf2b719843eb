package screen

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/observe/inject"
)

// treeDriver has a native tree, and counts how often it is read.
type treeDriver struct {
	devices.Driver
	tree      []devices.Node
	err       error
	readCount int
}

func (d *treeDriver) GetNativeTree(context.Context, string) ([]devices.Node, error) {
	d.readCount++
	return d.tree, d.err
}

// probingDriver is like idb, whose tree omits the children of bars.
type probingDriver struct {
	treeDriver
	barButtons []devices.Node
}

func (d *probingDriver) DescribePoint(_ context.Context, _ string, point devices.Point) (devices.Node, error) {
	index := slices.IndexFunc(d.barButtons, func(node devices.Node) bool { return node.Rect.Contains(point) })
	if index >= 0 {
		return d.barButtons[index], nil
	}
	return devices.Node{}, devices.ErrNoTree.New("no element")
}

func newButtonNode(label string, x, y, width, height float64) devices.Node {
	return devices.Node{Label: label, IsPressable: true, Rect: devices.Rect{X: x, Y: y, Width: width, Height: height}}
}

func newTabBar(isIOS bool) barGeometry {
	screen := devices.Screen{Width: 402, Height: 874}
	items := []inject.BarItem{{Kind: "tab", HostID: 1, Text: "Home", IsSelected: true}, {Kind: "tab", HostID: 2, Text: "Inbox"}}
	return barGeometry{NativeBar: inject.NativeBar{Kind: "tabs", Z: 10, Items: items}, hostRect: screen.Bounds(), screen: screen, isIOS: isIOS}
}

func assertBarElements(t *testing.T, locator barLocator, bar barGeometry, expected ...string) {
	t.Helper()
	var actual []string
	for _, element := range bar.createElements("load", locator.locateItems(t.Context(), bar)) {
		actual = append(actual, element.String())
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("bar elements:\n%s\nexpected:\n%s", strings.Join(actual, "\n"), strings.Join(expected, "\n"))
	}
}

func TestAndroidTabsAreLocatedOnceAndNotConfusedWithContent(t *testing.T) {
	selectedTab := newButtonNode("Home", 33, 770, 168, 80)
	selectedTab.IsPressable = false
	selectedTab.IsSelected = true
	driver := &treeDriver{tree: []devices.Node{
		newButtonNode("Inbox", 0, 100, 200, 48),
		newButtonNode("Inbox", 0, 800, 200, 48), // a React view under the bar
		{Children: []devices.Node{selectedTab, newButtonNode("Inbox, 3 new notifications", 201, 770, 168, 80)}},
	}}
	locator := barLocator{cache: &barLayoutCache{}, driver: driver, reactElements: []Element{{Rect: devices.Rect{Y: 800, Width: 200, Height: 48}}}}
	for range 2 {
		assertBarElements(t, locator, newTabBar(false), `tab "Home" 33,770 168x80 selected`, `tab "Inbox" 201,770 168x80`)
	}
	if driver.readCount != 1 {
		t.Errorf("the native tree was read %d times, expected 1", driver.readCount)
	}
}

func TestTabMissingFromNativeTreeIsOmittedAndRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		driver := &treeDriver{}
		locator := barLocator{cache: &barLayoutCache{}, driver: driver}
		assertBarElements(t, locator, newTabBar(false))
		driver.tree = []devices.Node{newButtonNode("Inbox", 201, 794, 168, 80)}
		assertBarElements(t, locator, newTabBar(false))
		time.Sleep(time.Second)
		assertBarElements(t, locator, newTabBar(false), `tab "Inbox" 201,794 168x80`)
	})
}

func TestTabsHaveStandardDimensionsWithoutANativeTree(t *testing.T) {
	bar := newTabBar(false)
	bar.screen.Insets.Bottom = 24
	for _, driver := range []devices.Driver{nil, &treeDriver{err: devices.ErrNoTree.New("could not get idle state")}} {
		assertBarElements(t, barLocator{cache: &barLayoutCache{}, driver: driver}, bar, `tab "Home" 33,770 168x80 selected`, `tab "Inbox" 201,770 168x80`)
	}
}

func TestIOSBarItemsAreLocatedByProbing(t *testing.T) {
	driver := &probingDriver{barButtons: []devices.Node{
		newButtonNode("Home", 111, 795, 94, 54), newButtonNode("Inbox", 197, 795, 94, 54),
		newButtonNode("Menu", 16, 62, 44, 44), newButtonNode("Add", 280, 62, 44, 44), newButtonNode("Save", 330, 62, 56, 44),
	}}
	locator := barLocator{cache: &barLayoutCache{}, driver: driver}
	bar := newTabBar(true)
	assertBarElements(t, locator, bar, `tab "Home" 111,795 94x54 selected`, `tab "Inbox" 197,795 94x54`)

	bar.Kind = "header"
	bar.hostRect = devices.Rect{Y: 62, Width: 402, Height: 54}
	bar.Items = []inject.BarItem{{Kind: "back", Text: "Back"}, {Kind: "right", Text: "Save"}, {Kind: "right", Label: "plus"}}
	assertBarElements(t, locator, bar, `button "Back" label="Menu" 16,62 44x44`, `button "Save" 330,62 56x44`, `button "Add" 280,62 44x44`)
}

func TestBarOccludesOnlyElementsWithLowerZ(t *testing.T) {
	tabBar := newTabBar(false)
	header := tabBar
	header.Kind = "header"
	header.Items = nil
	header.IsTranslucent = true
	header.hostRect = devices.Rect{Width: 402}
	newElement := func(y float64, z int) Element {
		rect := devices.Rect{Y: y, Width: 100, Height: 40}
		return Element{Rect: rect, VisibleRect: rect, IsControl: true, attributes: attributes{parentIndex: -1, z: z, zEnd: z}}
	}
	snapshot := &Snapshot{Screen: tabBar.screen, Elements: []Element{newElement(8, 1), newElement(400, 2), newElement(820, 3), newElement(820, 11)}}
	tabNodes := tabBar.estimateItems()
	snapshot.Elements = append(snapshot.Elements, tabBar.createElements("load", tabNodes)...)
	snapshot.evaluateTouchability([]occluder{tabBar.createOccluder(tabNodes), header.createOccluder(nil)})
	var occluders []string
	for _, element := range snapshot.Elements {
		occluders = append(occluders, element.CoveredBy)
	}
	actual := fmt.Sprintf("%q", occluders)
	expected := `["the header" "" "the tab bar" "" "" ""]`
	if actual != expected {
		t.Errorf("CoveredBy values = %s, expected %s", actual, expected)
	}
}

func TestTapOnANativeTabFailsUnlessItIsSelected(t *testing.T) {
	tab := Element{Ref: "e1", Role: "tab", Text: "Inbox", attributes: attributes{barHostID: 2}}
	selected := tab
	covered := tab
	selected.IsSelected = true
	covered.BlockReason = Covered
	for name, test := range map[string]struct {
		elementsAfter []Element // the screen's elements starting one second after the tap
		isConfirmed   bool
		expectedErr   error
	}{
		"selected":         {[]Element{selected}, true, nil},
		"not selected":     {[]Element{tab}, false, ErrNotReceived},
		"behind a modal":   {[]Element{covered}, false, nil},
		"no longer listed": {nil, false, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			startTime := time.Now()
			isConfirmed, err := confirmTabSelection(t.Context(), tab, func(context.Context) (*Snapshot, error) {
				if time.Since(startTime) < time.Second {
					return &Snapshot{Elements: []Element{tab}}, nil
				}
				return &Snapshot{Elements: test.elementsAfter}, nil
			})
			if isConfirmed != test.isConfirmed || !errors.Is(err, test.expectedErr) {
				t.Errorf("%s: confirmTabSelection: expected %t and error %v, got %t and error %v", name, test.isConfirmed, test.expectedErr, isConfirmed, err)
			}
		})
	}
}
