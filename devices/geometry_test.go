package devices

import "testing"

func TestGetWindowOrigin(t *testing.T) {
	screen := Screen{Width: 400, Height: 900, Insets: Insets{Top: 24, Bottom: 48}}
	for name, testCase := range map[string]struct {
		root      Rect
		expectedY float64
	}{
		"edge to edge":                    {Rect{Width: 400, Height: 900}, 0},
		"edge to edge, in older releases": {Rect{Y: -24, Width: 400, Height: 900}, 24},
		"under the status bar only":       {Rect{Width: 400, Height: 852}, 0},
		"between the bars":                {Rect{Width: 400, Height: 828}, 24},
	} {
		if got := screen.GetWindowOrigin(testCase.root); got != (Point{Y: testCase.expectedY}) {
			t.Errorf("%s: GetWindowOrigin(%v) = %v, expected {0 %v}", name, testCase.root, got, testCase.expectedY)
		}
	}
}

func TestSheetIsCenteredOnTablet(t *testing.T) {
	if got := (Screen{Width: 820, Height: 1180}).GetSheetOrigin(Rect{Width: 540, Height: 620}); got != (Point{140, 280}) {
		t.Errorf("GetSheetOrigin = %v, expected {140 280}", got)
	}
}
