package screen

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/observe/inject"
)

// rawView is an element in the injected script's format. Later views are painted on top.
type rawView map[string]any

func newView(role, text string, x, y, width, height float64, extraProps ...any) rawView {
	view := rawView{"role": role, "text": text, "isControl": role == "button" || role == "textbox", "rect": devices.Rect{X: x, Y: y, Width: width, Height: height}}
	for pair := range slices.Chunk(extraProps, 2) {
		view[pair[0].(string)] = pair[1]
	}
	return view
}

func buildTestSnapshot(tracker *Tracker, views ...rawView) *Snapshot {
	var occluders []inject.Occluder
	for i, view := range views {
		if view["id"] == nil {
			view["id"] = i + 1
		}
		rect := view["rect"].(devices.Rect)
		z := i + 1
		descendantCount, _ := view["inside"].(float64) // the number of following views that are its descendants
		view["z"] = z
		view["lastZ"] = z + int(descendantCount)
		if view["isControl"] == true {
			occluders = append(occluders, inject.Occluder{Rect: rect, Z: z, ElementID: view["id"].(int), IsTransparent: view["opacity"] == "zero"})
		}
	}
	var r reading
	data, _ := json.Marshal(map[string]any{"runId": "first", "ageMs": startupGracePeriodMs, "elements": views, "occluders": occluders})
	if err := json.Unmarshal(data, &r); err != nil {
		panic(err)
	}
	snapshot := r.buildSnapshot(devices.Screen{Width: 400, Height: 800})
	tracker.assignRefs(snapshot)
	snapshot.evaluateTouchability(r.listOccluders(snapshot))
	return snapshot
}

func TestRefIsStablePerListItem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tracker := new(Tracker)
		itemsByRef := map[string]string{}
		refsByItem := map[string]string{}
		for range 5 {
			var views []rawView
			// The host views keep their positions and are recycled across list items.
			entries := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c", "d", "e"}), rapid.ID).Draw(t, "entries")
			for i, entry := range entries {
				views = append(views, newView("button", "Delete", 0, float64(50*i), 400, 50, "itemPath", "/1/"+entry))
			}
			for i, element := range buildTestSnapshot(tracker, views...).Elements {
				if previousItem, ok := itemsByRef[element.Ref]; ok && previousItem != entries[i] || refsByItem[entries[i]] != "" && refsByItem[entries[i]] != element.Ref {
					t.Fatalf("item %s has ref %s, which belonged to item %s; its previous ref was %s", entries[i], element.Ref, previousItem, refsByItem[entries[i]])
				}
				itemsByRef[element.Ref] = entries[i]
				refsByItem[entries[i]] = element.Ref
			}
		}
	})
}

func TestReusedViewGetsNewRef(t *testing.T) {
	tracker := new(Tracker)
	getRef := func(text string) string {
		return buildTestSnapshot(tracker, newView("button", text, 0, 0, 100, 50)).Elements[0].Ref
	}
	firstRef := getRef("Next (1)")
	secondRef := getRef("Next (2)")
	thirdRef := getRef("Delete all")
	if secondRef != firstRef || thirdRef == firstRef {
		t.Errorf("refs = %s, %s, %s, expected the first two equal and the third different", firstRef, secondRef, thirdRef)
	}
}

func TestTouchPointIsUnobstructed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		coordinate := rapid.Map(rapid.IntRange(0, 450), func(value int) float64 { return float64(value) })
		var views []rawView
		for range rapid.IntRange(1, 12).Draw(t, "count") {
			views = append(views, newView("button", "x", coordinate.Draw(t, "x")-50, 2*coordinate.Draw(t, "y")-50, coordinate.Draw(t, "width"), coordinate.Draw(t, "height")))
		}
		snapshot := buildTestSnapshot(new(Tracker), views...)
		for i, element := range snapshot.Elements {
			laterElements := snapshot.Elements[i+1:]
			isIntercepted := func(point devices.Point) bool {
				return slices.ContainsFunc(laterElements, func(laterElement Element) bool { return laterElement.Rect.Contains(point) })
			}
			if element.IsPressable && (!element.Rect.Contains(element.TouchPoint) || !snapshot.Screen.Bounds().Contains(element.TouchPoint) || isIntercepted(element.TouchPoint)) || element.BlockReason == Covered && !isIntercepted(element.VisibleRect.Center()) {
				t.Fatalf("%s: TouchPoint = %v, expected a point that is consistent with the element's occlusion", element, element.TouchPoint)
			}
		}
	})
}

func TestTapOnContainerOfSeveralControlsIsAmbiguous(t *testing.T) {
	snapshot := buildTestSnapshot(new(Tracker),
		newView("button", "row", 0, 0, 400, 50, "inside", 2.0), newView("button", "Keep", 0, 0, 150, 50), newView("button", "Delete", 150, 0, 250, 50),
		newView("button", "link", 0, 50, 400, 50, "inside", 1.0), newView("button", "Open", 0, 50, 400, 50),
	)
	if _, _, err := snapshot.NewTarget(snapshot.Elements[0]).getReceiver(devices.Tap); !errors.Is(err, ErrAmbiguous) || !strings.Contains(err.Error(), "Delete") {
		t.Errorf("getReceiver(row) error = %v, expected ErrAmbiguous that lists Delete", err)
	}
	if _, note, err := snapshot.NewTarget(snapshot.Elements[3]).getReceiver(devices.Tap); err != nil || !strings.Contains(note, `"Open"`) {
		t.Errorf("getReceiver(link) = %q, %v, expected a note that names Open", note, err)
	}
}

func TestResolveTarget(t *testing.T) {
	snapshot := buildTestSnapshot(new(Tracker),
		newView("header", "Sign in", 0, 0, 400, 50),
		newView("button", "", 0, 50, 400, 50, "testID", "go"), newView("text", "Sign  in", 0, 50, 100, 50, "parentId", 2),
		newView("button", "Delete", 0, 100, 400, 50), newView("button", "Delete", 0, 150, 400, 50, "isDisabled", true),
		newView("button", "Save all", 0, 200, 400, 50), newView("button", "Far", 0, 900, 400, 50), newView("text", "1,200", 0, 250, 400, 50),
	)
	for target, expected := range map[string]any{
		"sign in": "e2", "go": "e2", "#go": "e2", "id=go": "e2", "@e4": "e4", "text=1,200": "e8",
		"Delete": ErrAmbiguous, "1,200": ErrAmbiguous, "Save": ErrNotFound, "text=go": ErrNotFound, "e99": ErrStale, "e5": ErrBlocked, "Far": ErrBlocked,
	} {
		match, err := snapshot.resolveTarget(ParseSelector(target))
		if code, isError := expected.(error); isError && !errors.Is(err, code) || !isError && (err != nil || match.Element.Ref != expected) {
			t.Errorf("resolveTarget(%q) = %v, %v, expected %v", target, match.Element, err, expected)
		}
	}
}

func TestGetStateUsesStructure(t *testing.T) {
	newTitle := func() rawView { return newView("header", "Loading error: timeout", 0, 0, 400, 50) }
	spinner := newView("progress", "", 180, 380, 40, 40)
	newRows := func(extraView rawView) (views []rawView) {
		for i := range 8 {
			views = append(views, newView("text", fmt.Sprint("row ", i), 0, float64(80*i), 100, 50))
		}
		return append(views, extraView)
	}
	for i, testCase := range []struct {
		expected State
		views    []rawView
	}{
		{Content, []rawView{newTitle()}},
		{Loading, []rawView{newTitle(), spinner}},
		{Content, newRows(newView("progress", "", 180, 380, 40, 40))},
		{Empty, []rawView{newTitle(), newView("scroll", "", 0, 50, 400, 700, "isEmptyList", true)}},
		{Content, newRows(newView("scroll", "", 0, 700, 400, 60, "isEmptyList", true))},
		{Blank, []rawView{newView("view", "", 0, 0, 400, 800, "testID", "root"), newView("text", "far", 0, 900, 50, 50)}},
	} {
		state, evidence := buildTestSnapshot(new(Tracker), testCase.views...).GetState()
		if state != testCase.expected {
			t.Errorf("screen %d: GetState() = %s (%s), expected %s", i, state, evidence, testCase.expected)
		}
	}
}

func TestEmptyStartupScreenIsLoadingUntilAppThrows(t *testing.T) {
	for hasThrown, expected := range map[bool]State{false: Loading, true: Failed} {
		r := reading{Screen: inject.Screen{HasUncaughtError: hasThrown}}
		state, evidence := r.buildSnapshot(devices.Screen{Width: 400, Height: 800}).GetState()
		if state != expected {
			t.Errorf("GetState() = %s (%s), expected %s", state, evidence, expected)
		}
	}
}

func TestLoadingIsTimedFromTheLastChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tracker := &Tracker{loadingIntervals: map[devices.DeviceKey]loadingInterval{}}
		observeLoading := func(caption string) time.Duration {
			defer time.Sleep(6 * time.Second)
			return tracker.trackLoading(devices.DeviceKey{ID: "phone"}, buildTestSnapshot(tracker, newView("progress", "", 0, 0, 40, 40), newView("text", caption, 0, 50, 90, 20)), true)
		}
		got := []time.Duration{observeLoading("1%"), observeLoading("2%"), observeLoading("2%"), observeLoading("2%")}
		if got[1] != 0 || got[2] >= stuckTimeout || got[3] < stuckTimeout {
			t.Errorf("loading durations = %v, expected a reset at the second and at least %s only at the fourth", got, stuckTimeout)
		}
	})
}

func TestFindingsListElementRefs(t *testing.T) {
	snapshot := buildTestSnapshot(new(Tracker),
		newView("button", "\ue801", 0, 0, 50, 50), newView("button", "small", 0, 50, 50, 20), newView("button", "hasHitSlop", 60, 50, 50, 20, "hasHitSlop", true),
		newView("text", "a", 0, 100, 50, 50, "testID", "same"), newView("text", "b", 0, 150, 50, 50, "testID", "same"),
		newView("button", "flat", 0, 200, 50, 0), newView("button", "lost", 500, 0, 50, 50),
		newView("scroll", "", 0, 300, 400, 100), newView("button", "below", 0, 900, 50, 50, "parentId", 8),
	)
	var got []string
	for _, finding := range snapshot.ListFindings() {
		got = append(got, fmt.Sprint(finding.Code, finding.Refs))
	}
	const expected = "UNLABELLED_CONTROL[e1] SMALL_TOUCH_TARGET[e2] DUPLICATE_TEST_ID[e4 e5] ZERO_SIZE_CONTROL[e6] OFF_SCREEN_CONTROL[e7]"
	if strings.Join(got, " ") != expected {
		t.Errorf("ListFindings() = %v, expected %s", got, expected)
	}
}

func TestSecureFieldContentIsMasked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := "Qz" + rapid.StringMatching(`[a-zü語0-9]{3,120}`).Draw(t, "typed")
		tracker := new(Tracker)
		initialSnapshot := buildTestSnapshot(tracker, newView("textbox", "", 0, 0, 400, 50))
		snapshot := buildTestSnapshot(tracker, newView("textbox", "", 0, 0, 400, 50, "value", secret, "isSecure", true),
			newView("header", "Hello, "+secret+"!", 0, 50, 400, 50), newView("button", "", 0, 100, 400, 50), newView("text", secret, 0, 100, 400, 50, "parentId", 3),
			newView("text", strings.ToUpper(secret), 0, 150, 400, 50))
		button, err := snapshot.FindUnique(Selector{Text: secret})
		output, _ := json.Marshal([]any{
			MaskElements(snapshot.Elements), FormatElements(snapshot.Elements, true), snapshot.GetHeadline(), snapshot.FormatOutline(nil), snapshot.DescribeElement(button), Compare(initialSnapshot, snapshot), Compare(snapshot, initialSnapshot).FormatLines(),
		})
		if err != nil || strings.Contains(strings.ToUpper(string(output)), "QZ") {
			t.Fatalf("FindUnique error = %v, expected nil and no secure text in %s", err, output)
		}
	})
}

func TestTextThatEqualsAnOrdinaryFieldIsShown(t *testing.T) {
	snapshot := buildTestSnapshot(new(Tracker), newView("textbox", "", 0, 0, 400, 50, "value", "apple"), newView("button", "apple pie", 0, 50, 400, 50))
	lines := FormatElements(snapshot.Elements, true)
	if strings.Contains(lines[0], "apple") || !strings.Contains(lines[1], `"apple pie"`) {
		t.Errorf("FormatElements() = %q, expected the button's text but not the field's value", lines)
	}
}

func TestOCRMatchesCompleteLines(t *testing.T) {
	const table = "level\tp\tb\tp\tl\tw\tleft\ttop\twidth\theight\tconf\ttext\r\n" +
		"4\t1\t1\t1\t1\t0\t10\t20\t200\t30\t-1\t\r\n5\t1\t1\t1\t1\t1\t10\t20\t90\t30\t95\tDelete\r\n5\t1\t1\t1\t1\t2\t110\t20\t90\t30\t91\taccount\r\n" +
		"4\t1\t2\t1\t1\t0\t10\t80\t90\t30\t-1\t\r\n5\t1\t2\t1\t1\t1\t10\t80\t90\t30\t96\tDELETE\r\n"
	got := findOCRLines(table, "delete")
	if len(got) != 1 || got[0].Y != 80 {
		t.Errorf("findOCRLines(delete) = %v, expected one rectangle at Y = 80", got)
	}
}
