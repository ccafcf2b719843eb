package android

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/devices/nativetree"
	"rnws/internal/lazy"
)

// Patterns for the output of "dumpsys window windows" on Android 7 to 16.
var (
	windowHeadingPattern = lazy.Regexp(`(?m)^ *Window #\d+ Window\{`)
	windowOwnerPattern   = lazy.Regexp(` package=(\S+)`)
	windowDisplayPattern = lazy.Regexp(`mDisplayId=(\d+)`)
	windowTypePattern    = lazy.Regexp(` ty=(\w+)`)
	windowFlagsPattern   = lazy.Regexp(` fl=(#?[0-9a-f]+\b|[A-Z_ ]+)`)
	windowFramePattern   = lazy.Regexp(` (?:mFrame|frame)=(\[\S+\])`)
	contentTopPattern    = lazy.Regexp(`mGivenContentInsets=\[\d+,(\d+)\]`)
	currentFocusPattern  = lazy.Regexp(`mCurrentFocus=Window\{(\w+)`)
	densityPattern       = lazy.Regexp(` (\d+)dpi `)
	appLeftPattern       = lazy.Regexp(`ppBounds=Rect\((\d+),`)
	maxBoundsPattern     = lazy.Regexp(`mMaxBounds=Rect\(0, 0 - (\d+), (\d+)\)`)
)

// window is a visible window on the main display. Its frame is in pixels.
type window struct {
	devices.Window
	id, windowType, dump string
	frame                devices.Rect
}

func (w window) hasType(typeName, typeNumber string) bool {
	return w.windowType == typeName || w.windowType == typeNumber
}

// isFocusable returns false if the window's flags cannot be parsed. They are names, hex after "#" before Android 9, or
// plain hex on Samsung devices.
func (w window) isFocusable() bool {
	const notFocusable = 0x8
	flags := findFirstGroup(windowFlagsPattern, w.dump)
	if bits, err := strconv.ParseUint(strings.TrimPrefix(flags, "#"), 16, 64); err == nil {
		return bits&notFocusable == 0
	}
	return strings.TrimSpace(flags) != "" && !strings.Contains(flags, "NOT_FOCUSABLE")
}

// parseVisibleWindows returns the visible windows, topmost first.
func parseVisibleWindows(dump string) (windows []window) {
	for _, windowDump := range windowHeadingPattern().Split(dump, -1)[1:] {
		isVisible := strings.Contains(windowDump, "isReadyForDisplay()=true") && !strings.Contains(windowDump, " isVisible=false")
		heading, _, _ := strings.Cut(windowDump, "}:")
		fields := strings.SplitN(heading, " ", 3) // the fields are the ID, the user and the title
		if isVisible && len(fields) == 3 && cmp.Or(findFirstGroup(windowDisplayPattern, windowDump), "0") == "0" {
			windows = append(windows, window{
				Window: devices.Window{App: findFirstGroup(windowOwnerPattern, windowDump), Title: fields[2]},
				id:     fields[0], windowType: findFirstGroup(windowTypePattern, windowDump), dump: windowDump, frame: nativetree.ParseBounds(findFirstGroup(windowFramePattern, windowDump)),
			})
		}
	}
	return windows
}

// parseScreen parses the window dump, followed by any mCurrentFocus and mInputShown lines.
func parseScreen(dump string) (screen devices.Screen, ok bool) {
	_, configuration, _ := strings.Cut(dump, "mGlobalConfiguration=")
	configuration, _, _ = strings.Cut(configuration, "\n")
	scale := parseNumber(findFirstGroup(densityPattern, configuration)) / 160
	windows := parseVisibleWindows(dump)
	size := getDisplaySize(configuration, windows)
	if scale == 0 || size.Width == 0 {
		return screen, false
	}
	screen = devices.Screen{
		Width: size.Width / scale, Height: size.Height / scale, Scale: scale, Orientation: devices.Portrait,
		Insets:      devices.Insets{Left: parseNumber(findFirstGroup(appLeftPattern, configuration)) / scale},
		FrontWindow: findFrontWindow(windows, dump),
		Keyboard:    &devices.Keyboard{IsShown: strings.Contains(dump, "mInputShown=true")},
	}
	if size.Width > size.Height {
		screen.Orientation = devices.Landscape
	}
	for _, w := range windows {
		frame := w.frame.Scale(1 / scale)
		isNavigation := w.hasType("NAVIGATION_BAR", "2019") && w.Title != "Taskbar" // the taskbar's window is larger than its visible area
		switch {
		case w.hasType("STATUS_BAR", "2000") && frame.Height < screen.Height/2: // before Android 11 this window includes the notification shade
			screen.Insets.Top = frame.Height
		case isNavigation && frame.Y > 0:
			screen.Insets.Bottom = frame.Height
		case isNavigation && frame.X > 0:
			screen.Insets.Right = frame.Width
		case w.hasType("INPUT_METHOD", "2011") && screen.Keyboard.IsShown:
			topInset := parseNumber(findFirstGroup(contentTopPattern, w.dump)) / scale
			screen.Keyboard.Rect = devices.Rect{X: frame.X, Y: frame.Y + topInset, Width: frame.Width, Height: frame.Height - topInset}
		}
	}
	return screen, true
}

// getDisplaySize returns mMaxBounds from configuration. Before Android 12, which lacks it, it returns the extent of
// windows.
func getDisplaySize(configuration string, windows []window) (size devices.Rect) {
	bounds := maxBoundsPattern().FindStringSubmatch(configuration)
	if bounds != nil {
		return devices.Rect{Width: parseNumber(bounds[1]), Height: parseNumber(bounds[2])}
	}
	for _, w := range windows {
		if !w.hasType("WALLPAPER", "2013") {
			size.Width = max(size.Width, w.frame.X+w.frame.Width)
			size.Height = max(size.Height, w.frame.Y+w.frame.Height)
		}
	}
	return size
}

// findFrontWindow returns the visible window that dump lists as focused; each display has one. During a focus change
// none is listed, and it returns the topmost focusable window.
func findFrontWindow(windows []window, dump string) *devices.Window {
	var focusedIDs []string
	for _, match := range currentFocusPattern().FindAllStringSubmatch(dump, -1) {
		focusedIDs = append(focusedIDs, match[1])
	}
	index := slices.IndexFunc(windows, func(w window) bool { return slices.Contains(focusedIDs, w.id) })
	if index < 0 {
		index = slices.IndexFunc(windows, window.isFocusable)
	}
	if index < 0 {
		return nil
	}
	w := windows[index]
	w.IsDialog = w.hasType("APPLICATION", "2") || w.hasType("APPLICATION_PANEL", "1000") || w.hasType("APPLICATION_ATTACHED_DIALOG", "1003")
	return &w.Window
}

func parseNumber(digits string) float64 {
	value, _ := strconv.ParseFloat(digits, 64) // 0 if digits is not a number
	return value
}
