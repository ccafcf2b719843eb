package screen

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"rnws/devices"
	"rnws/observe/inject"
	"rnws/observe/timeline"
)

// startupGracePeriodMs is how long an app may take to render its first screen.
const startupGracePeriodMs = 3000

// reading is the script's description of the screen, with the platform that determines its coordinate conversions.
type reading struct {
	inject.Screen
	platform devices.Platform
}

// convertToScreen converts rect from the coordinates of the window at index to screen coordinates.
func (r *reading) convertToScreen(screen devices.Screen, rect devices.Rect, index int) devices.Rect {
	screenRect := rect
	if index >= 0 && index < len(r.Windows) {
		var origin devices.Point
		root := r.Windows[index]
		if r.platform == devices.Android {
			origin = screen.GetWindowOrigin(root)
		} else if r.platform == devices.IOS && slices.Contains(r.SheetWindows, index) {
			origin = screen.GetSheetOrigin(root)
		}
		screenRect.X, screenRect.Y = screenRect.X+origin.X, screenRect.Y+origin.Y
	}
	return screenRect
}

// buildSnapshot returns a snapshot that still needs assignRefs and evaluateTouchability.
func (r *reading) buildSnapshot(screen devices.Screen) *Snapshot {
	if screen.Width == 0 && len(r.Windows) > 0 { // no driver is available to measure the screen
		screen.Width, screen.Height = r.Windows[0].Width, r.Windows[0].Y+r.Windows[0].Height
	}
	if r.platform == devices.IOS && len(r.Windows) > 0 && r.Windows[0].Width > max(screen.Width, r.Windows[0].Height) {
		screen.Width, screen.Height, screen.Orientation = screen.Height, screen.Width, devices.Landscape // the iOS driver cannot detect rotation
	}
	snapshot := &Snapshot{
		Screen: screen, Route: r.Route, IsPartial: r.IsPartial, runID: r.RunID, title: r.Title, failure: r.Failure, isStartingUp: r.AgeMs < startupGracePeriodMs,
		hasThrown: r.HasUncaughtError, isRendering: r.IsRendering, Elements: make([]Element, len(r.Elements)),
	}
	indexes := make(map[int]int, len(r.Elements)) // index + 1 by host ID, so that 0 means absent
	for i, rawElement := range r.Elements {
		element := Element{
			Role: rawElement.Role, Text: rawElement.Text, Label: rawElement.Label, Hint: rawElement.Hint, TestID: rawElement.TestID, Component: rawElement.Component,
			Value: rawElement.Value, Length: utf8.RuneCountInString(rawElement.Value),
			Rect: r.convertToScreen(screen, rawElement.Rect, rawElement.Window), VisibleRect: r.convertToScreen(screen, rawElement.VisibleRect(), rawElement.Window),
			IsControl: rawElement.IsControl, IsDisabled: rawElement.IsDisabled, IsFocused: rawElement.IsFocused, IsChecked: rawElement.IsChecked, IsSelected: rawElement.IsSelected, IsSecure: rawElement.IsSecure,
			attributes: attributes{
				hostID: rawElement.ID, parentIndex: indexes[rawElement.ParentID] - 1, tag: rawElement.Tag, axis: rawElement.Axis, z: rawElement.Z, zEnd: rawElement.LastZ,
				isModal: rawElement.IsModal, isBusy: rawElement.IsBusy, isEmptyList: rawElement.IsEmptyList, isMultiline: rawElement.IsMultiline, maxLength: rawElement.MaxLength,
				hostIDScope: r.RunID + rawElement.ItemPath, windowRect: rawElement.Rect, isLogBox: rawElement.IsLogBox, isInert: rawElement.IsInert, hasHitSlop: rawElement.HasHitSlop,
			},
		}
		element.isTransparent = rawElement.Opacity == "zero"
		element.IsOpacityUnknown = rawElement.Opacity == "unknown"
		element.isOverlayField = element.isTransparent && rawElement.IsAloneInGroup && isField(element)
		if len(rawElement.Lines) > 0 {
			element.inline = &inlineLayout{isEstimated: rawElement.IsEstimated}
			for _, line := range rawElement.Lines {
				element.inline.lines = append(element.inline.lines, r.convertToScreen(screen, line, rawElement.Window))
			}
		}
		if element.isModal {
			element.Rect = screen.Bounds()
			element.VisibleRect = screen.Bounds()
		}
		snapshot.Elements[i] = element
		indexes[rawElement.ID] = i + 1
	}
	mergeControlTexts(snapshot.Elements, screen.Bounds())
	trimLogBox(snapshot.Elements)

	// A virtualized list recreates and recycles views as it scrolls. Inside one, an element is identified by its item
	// key and name; elsewhere, by its host view.
	for i := range snapshot.Elements {
		element := &snapshot.Elements[i]
		itemKey := r.Elements[i].ItemPath
		switch {
		case itemKey == "" && element.IsControl && element.TestID == "": // React reuses the host view when a conditional swaps two buttons
			element.identity = fmt.Sprint(r.RunID, " ", element.hostID, "\x00", timeline.NormalizeText(element.Name()))
		case itemKey == "":
			element.identity = fmt.Sprint(r.RunID, " ", element.hostID, " ", element.TestID)
		case element.TestID != "":
			element.identity = strings.Join([]string{r.RunID, itemKey, element.Role, element.TestID}, "\x00")
		default:
			element.identity = strings.Join([]string{r.RunID, itemKey, element.Role, "", element.Name()}, "\x00")
		}
	}
	disambiguateIdentities(snapshot.Elements, func(element Element) any { return element.hostID })
	return snapshot
}

// trimLogBox hides all of LogBox except its controls and message. `rnws errors` reports the code frames and stacks.
func trimLogBox(elements []Element) {
	const maxTextCount = 6
	textCount := 0
	for i := range elements {
		element := &elements[i]
		if element.isLogBox && !element.IsControl && !element.IsPart {
			textCount++
			element.IsPart = textCount > maxTextCount
		}
	}
}

// listOccluders must run after assignRefs, since an occluder is named by its element's ref.
func (r *reading) listOccluders(snapshot *Snapshot) []occluder {
	occluders := make([]occluder, 0, len(r.Occluders))
	elementsByHostID := make(map[int]*Element, len(snapshot.Elements))
	for i := range snapshot.Elements {
		element := &snapshot.Elements[i]
		elementsByHostID[element.hostID] = element
		if element.isModal {
			occluders = append(occluders, occluder{rect: element.Rect, z: element.z, name: element.Ref, isTransparent: element.isTransparent})
		}
	}
	delete(elementsByHostID, 0) // ID 0 is used both by native elements and by occluders outside any element
	for _, rawOccluder := range r.Occluders {
		newOccluder := occluder{rect: r.convertToScreen(snapshot.Screen, rawOccluder.Rect, rawOccluder.Window), z: rawOccluder.Z, name: "a view", isTransparent: rawOccluder.IsTransparent}
		if newOccluder.isTransparent && r.platform == devices.IOS { // UIKit does not hit-test such a view
			continue
		}
		owner := elementsByHostID[rawOccluder.ElementID]
		if owner != nil && (owner.z == newOccluder.z || owner.IsControl || owner.isModal) {
			newOccluder.name = owner.Ref
			newOccluder.isControl = owner.IsControl && owner.z == newOccluder.z
		}
		occluders = append(occluders, newOccluder)
	}
	return occluders
}

// disambiguateIdentities appends a discriminator and a counter to each identity that several elements share.
func disambiguateIdentities(elements []Element, getDiscriminator func(Element) any) {
	counts := make(map[string]int, len(elements))
	for _, element := range elements {
		counts[element.identity]++
	}
	repeatCounts := map[string]int{}
	for i := range elements {
		element := &elements[i]
		if counts[element.identity] > 1 {
			extendedIdentity := fmt.Sprint(element.identity, "\x00", getDiscriminator(*element), "\x00")
			repeatCounts[extendedIdentity]++
			element.identity = fmt.Sprint(extendedIdentity, repeatCounts[extendedIdentity])
		}
	}
}
