package screen

import "testing"

func TestReadbackAcceptsOnlyTruncationOrFormatting(t *testing.T) {
	for _, testCase := range []struct {
		before, typedText, fieldValue string
		eraseCount, maxLength         int
		isSecure, expectedAccepted    bool
	}{
		{typedText: "123456", fieldValue: "1234", maxLength: 4, expectedAccepted: true},
		{typedText: "123456", fieldValue: "1234", maxLength: 4, isSecure: true, expectedAccepted: true},
		{typedText: "42424242", fieldValue: "4242 4242", expectedAccepted: true},
		{typedText: "de89x", fieldValue: "DE89 X", expectedAccepted: true},
		{typedText: "555-123", fieldValue: "(555) 123", expectedAccepted: true},
		{typedText: "555123", fieldValue: "+1 (555) 123", expectedAccepted: true},
		{before: "$0.00", typedText: "5", fieldValue: "$0.05", expectedAccepted: true},
		{before: "$1.25", eraseCount: 50, fieldValue: "$0.00", expectedAccepted: true},
		{before: "(555) 1", eraseCount: 1, fieldValue: "(555", expectedAccepted: true},

		{typedText: "123456", fieldValue: "1234"},
		{typedText: "123456", fieldValue: "1234", maxLength: 5},
		{typedText: "123456", fieldValue: "1245", maxLength: 4},
		{typedText: "hello", fieldValue: ""},
		{typedText: "hello", fieldValue: "helllo"},
		{typedText: "form", fieldValue: "from"},
		{typedText: "a@b.c", fieldValue: "ab.c"},
		{typedText: "1.50", fieldValue: "150"},
		{typedText: "555123", fieldValue: "(555) 13"},
		{typedText: "secret", fieldValue: "Secret", isSecure: true},
		{before: "$0.05", typedText: "5", fieldValue: "$0.05"},
		{before: "1234", eraseCount: 50, fieldValue: "1234", maxLength: 4},
		{before: "a b c", eraseCount: 50, fieldValue: "a b"},
	} {
		currentField := Element{Ref: "e1", Role: "textbox", Value: testCase.fieldValue, IsSecure: testCase.isSecure, attributes: attributes{hostID: 1, maxLength: testCase.maxLength}}
		before := Element{Ref: "e1", Value: testCase.before, Length: len(testCase.before)}
		result := TextEdit{Text: testCase.typedText, Appends: true, EraseCount: testCase.eraseCount}.compareFields(&Snapshot{Elements: []Element{currentField}}, before)
		if (result != readbackMismatch) != testCase.expectedAccepted {
			t.Errorf("compareFields(%+v) = %d, expected accepted = %t", testCase, result, testCase.expectedAccepted)
		}
	}
}
