package screen

import "testing"

func TestDescriptorMarksUniqueNameOnlyForSharedTestID(t *testing.T) {
	snapshot := buildTestSnapshot(new(Tracker),
		newView("button", "Save", 0, 0, 100, 40, "testID", "button"),
		newView("button", "Delete", 0, 50, 100, 40, "testID", "button"),
		newView("button", "DELETE", 0, 900, 100, 40, "testID", "button"),
		newView("button", "", 0, 100, 100, 40, "testID", "button"),
		newView("button", "Help", 0, 150, 100, 40, "testID", "help"))
	for index, expected := range []bool{true, false, false, false, false} {
		element := snapshot.Elements[index]
		if snapshot.DescribeElement(element).IsNameUnique != expected {
			t.Errorf("%s: expected IsNameUnique to be %t", element, expected)
		}
	}
}

func TestFloatingLabelResolvesToFieldUnderIt(t *testing.T) {
	snapshot := buildTestSnapshot(new(Tracker),
		newView("textbox", "", 0, 0, 400, 56), newView("text", "Email", 8, 18, 100, 20),
		newView("textbox", "", 0, 100, 400, 56), newView("text", "Name", 8, 118, 100, 20),
		newView("text", "Footer", 8, 200, 100, 20),
		newView("textbox", "", 0, 300, 400, 56, "isDisabled", true), newView("text", "Locked", 8, 318, 100, 20))
	for labelIndex, expectedIndex := range map[int]int{1: 0, 3: 2, 4: 4, 6: 6} {
		actual := snapshot.NewTarget(snapshot.Elements[labelIndex]).ResolveFloatingLabel().Element
		expected := snapshot.Elements[expectedIndex]
		if actual.Ref != expected.Ref {
			t.Errorf("ResolveFloatingLabel(%s): expected %s, got %s", snapshot.Elements[labelIndex], expected, actual)
		}
	}
}
