package changes

import (
	"slices"

	"rnws/devices"
	"rnws/observe/media"
)

// PixelTolerance is the largest difference in a color channel that is not a change.
const PixelTolerance = 4

// Baseline is two runs of a flow on the base.
type Baseline struct {
	First  Recording
	Second Recording // without screenshots
	// VariableAreas are the areas in which the two runs' screenshots differ, by checkpoint key.
	VariableAreas map[string][]devices.Rect
}

// NewBaseline compares the screenshots of two runs. The areas that display secrets must already be filled.
func NewBaseline(first, second Recording) (Baseline, error) {
	second.Checkpoints = slices.Clone(second.Checkpoints)
	baseline := Baseline{First: first, Second: second, VariableAreas: map[string][]devices.Rect{}}
	for index := range second.Checkpoints {
		secondCheckpoint := &second.Checkpoints[index]
		firstCheckpoint := first.FindCheckpoint(secondCheckpoint.Key)
		if firstCheckpoint != nil {
			areas, err := findVariableAreas(firstCheckpoint.Screen, secondCheckpoint.Screen)
			if err != nil {
				return Baseline{}, err
			}
			baseline.VariableAreas[secondCheckpoint.Key] = areas
		}
		secondCheckpoint.Screen.PNG = nil
	}
	return baseline, nil
}

func findVariableAreas(first, second Screen) ([]devices.Rect, error) {
	areas := slices.Concat(first.AnimatedAreas, second.AnimatedAreas)
	if len(first.PNG) == 0 || len(second.PNG) == 0 {
		return areas, nil
	}
	changedAreas, err := FindChangedAreas(first, second)
	return append(areas, changedAreas...), err
}

// FindChangedAreas returns the areas in which the screenshots of two screens differ, except their transient and hidden
// areas.
func FindChangedAreas(before, after Screen) (areas []devices.Rect, err error) {
	regions, err := media.FindChangedRegions(before.GetCapture(), after.GetCapture(), listUncomparedAreas(before, after), PixelTolerance)
	for _, region := range regions {
		areas = append(areas, region.Area)
	}
	return areas, err
}

func listUncomparedAreas(before, after Screen) (areas []devices.Rect) {
	const margin = 2 // covers antialiasing, and the rounding of a filled area
	for _, area := range slices.Concat(before.HiddenAreas, before.TransientAreas, after.HiddenAreas, after.TransientAreas) {
		areas = append(areas, expandRect(area, margin))
	}
	return areas
}

// IsReproducible reports whether both runs passed, or failed at the same step.
func (b Baseline) IsReproducible() bool {
	return getFailureKey(b.First.Failure) == getFailureKey(b.Second.Failure)
}

func getFailureKey(failure *StepFailure) string {
	if failure == nil {
		return "passed"
	}
	return failure.Key
}

// listVariableAreas returns the variable areas of checkpoint, and the small ones of the other checkpoints on its route.
// A blinking area may be equal in two runs at one step by chance.
func (b Baseline) listVariableAreas(checkpoint *Checkpoint) (areas []devices.Rect) {
	const maxSharedFraction = 0.05
	screenArea := checkpoint.Screen.Metadata.Area
	for _, other := range b.First.Checkpoints {
		for _, area := range b.VariableAreas[other.Key] {
			isSmall := area.Width*area.Height <= maxSharedFraction*screenArea.Width*screenArea.Height
			if other.Key == checkpoint.Key || isSmall && other.Screen.Route == checkpoint.Screen.Route {
				areas = append(areas, area)
			}
		}
	}
	return areas
}
