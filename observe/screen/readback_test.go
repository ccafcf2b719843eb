package screen

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// newFieldRow returns a snapshot with a field for each value. The field at focusIndex has the focus.
func newFieldRow(maxLength, focusIndex int, values ...string) *Snapshot {
	snapshot := &Snapshot{}
	for index, value := range values {
		snapshot.Elements = append(snapshot.Elements, Element{
			Ref: fmt.Sprint("e", index), Role: "textbox", Value: value, Length: len(value), IsFocused: index == focusIndex,
			attributes: attributes{hostID: index + 1, maxLength: maxLength},
		})
	}
	return snapshot
}

var emptyFirstField = Element{Ref: "e0", Role: "textbox", attributes: attributes{hostID: 1}}

func TestReadbackOfSeveralFields(t *testing.T) {
	for _, test := range []struct {
		text      string
		snapshot  *Snapshot
		expected  readback
		isGarbled bool
	}{
		{"481", newFieldRow(1, 2, "4", "8", "1", "", "other"), readbackDistributed, false},
		{"42421230", newFieldRow(5, 1, "42 42", "12/30"), readbackDistributed, false},
		{"481", newFieldRow(1, 1, "4", "", ""), readbackMismatch, false},
		{"481", newFieldRow(1, 2, "4", "1", ""), readbackMismatch, false},
		{"481", newFieldRow(1, 0, "4", "", ""), readbackTruncated, false},
		{"481", newFieldRow(0, 0, "", "481"), readbackMismatch, false},
		{"481", newFieldRow(3, 0, ""), readbackMismatch, false},
		{"4.5", newFieldRow(1, 1, "4", "5"), readbackMismatch, false},
		{"412345", newFieldRow(0, 0, "412 345"), readbackFormatted, false},
		{"Ann", newFieldRow(0, 0, "ann"), readbackFormatted, true},
		{"a@b", newFieldRow(0, 0, "a2b"), readbackMismatch, true},
		{"481", newFieldRow(0, 0), readbackFieldMissing, false},
	} {
		edit := TextEdit{Text: test.text}
		result := edit.compareFields(test.snapshot, emptyFirstField)
		isGarbled := edit.isGarbled(test.snapshot, emptyFirstField, result)
		if result != test.expected || isGarbled != test.isGarbled {
			t.Errorf("%q in %v: expected readback %d and isGarbled %t, got %d and %t", test.text, test.snapshot.Elements, test.expected, test.isGarbled, result, isGarbled)
		}
	}
}

func TestCodeIsAcceptedOnlyIfEveryDigitArrives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		code := fmt.Sprint(100_000 + random.IntN(900_000))
		digits := strings.Split(code, "")
		edit := TextEdit{Text: code, AllowsTruncation: true}
		evaluate := func(values []string) error {
			snapshot := newFieldRow(1, len(values)-1, values...)
			_, err := edit.evaluateReadback(snapshot, emptyFirstField, edit.compareFields(snapshot, emptyFirstField))
			return err
		}
		if err := evaluate(digits); err != nil {
			t.Fatalf("evaluateReadback(%s) = %v, expected nil", code, err)
		}
		index := random.IntN(len(digits))
		remaining := append(slices.Delete(digits, index, index+1), "")
		if err := evaluate(remaining); !errors.Is(err, ErrMismatch) || strings.Contains(err.Error(), code[:3]) {
			t.Fatalf("evaluateReadback(%s without digit %d) = %v, expected ErrMismatch without the code", code, index, err)
		}
	}
}
