package screen

import (
	"fmt"
	"strings"
)

// Finding is a usability or testability problem on a screen.
type Finding struct {
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Refs    []string `json:"refs,omitempty"`
}

func (f Finding) String() string {
	const maxRefs = 6
	line := f.Code + ": " + f.Message
	if len(f.Refs) > 0 {
		line += ": " + strings.Join(f.Refs[:min(maxRefs, len(f.Refs))], " ")
	}
	if len(f.Refs) > maxRefs {
		line += fmt.Sprintf(" and %d more", len(f.Refs)-maxRefs)
	}
	return line
}

// ListFindings returns one Finding per kind of problem in the app's controls. LogBox is ignored.
func (s *Snapshot) ListFindings() []Finding {
	const minTouchSize = 44
	findings := []Finding{}
	testIDCounts := map[string]int{}
	for _, element := range s.Elements {
		testIDCounts[element.TestID]++
	}
	addFinding := func(code, message string, isAffected func(Element) bool) {
		finding := Finding{Code: code, Message: message}
		for _, element := range s.Elements {
			if !element.isLogBox && isAffected(element) {
				finding.Refs = append(finding.Refs, element.Ref)
			}
		}
		if len(finding.Refs) > 0 && s.absenceState == "" {
			findings = append(findings, finding)
		}
	}
	addFinding("UNLABELLED_CONTROL", "no text or label", func(element Element) bool {
		return element.IsControl && element.IsVisible() && !hasReadableText(element.Text+element.Label+element.Hint) && getArea(element.Rect) < getArea(s.Screen.Bounds())/2
	})
	addFinding("SMALL_TOUCH_TARGET", "under 44 points a side", func(element Element) bool {
		isClipped := element.Origin == FromNative && s.isAtScrollEdge(element)
		isSizedByApp := element.Role != "switch" && element.tag != "Text" && !element.hasHitSlop // excludes controls sized by the platform, a line of text or hitSlop
		return element.IsPressable && isSizedByApp && !isClipped && !s.isInPixels && min(element.Rect.Width, element.Rect.Height) < minTouchSize
	})
	addFinding("DUPLICATE_TEST_ID", "a testID is used more than once", func(element Element) bool {
		return element.TestID != "" && testIDCounts[element.TestID] > 1 && trimResourcePackage(element.TestID) == element.TestID
	})
	addFinding("ZERO_SIZE_CONTROL", "no width or no height", func(element Element) bool { return element.IsControl && element.BlockReason == ZeroSize })
	addFinding("OFF_SCREEN_CONTROL", "off screen, and in nothing that scrolls", func(element Element) bool {
		if !element.IsControl || element.BlockReason != OffScreen {
			return false
		}
		_, isInScroller := s.FindAncestor(element, isScroller)
		return !isInScroller
	})
	return findings
}

func isScroller(element Element) bool { return element.Role == "scroll" }

func (s *Snapshot) isAtScrollEdge(element Element) bool {
	scroller, isFound := s.FindAncestor(element, isScroller)
	rect := element.Rect
	scrollerRect := scroller.Rect
	return isFound && (rect.Y <= scrollerRect.Y || rect.Y+rect.Height >= scrollerRect.Y+scrollerRect.Height || rect.X <= scrollerRect.X || rect.X+rect.Width >= scrollerRect.X+scrollerRect.Width)
}
