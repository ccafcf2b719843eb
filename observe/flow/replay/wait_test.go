package replay

import (
	"errors"
	"testing"

	"rnws/internal/apierror"
	"rnws/observe/flow/maestro"
	"rnws/observe/screen"
)

func TestInvalidSelectorIsNotAnAbsentElement(t *testing.T) {
	for _, queryErr := range []error{nil, apierror.InvalidInput.New("invalid selector")} {
		selector := &maestro.Selector{Args: map[string]string{"css": "a["}}
		snapshot := &screen.Snapshot{}
		matcher, err := selector.NewMatcher(
			func(args map[string]string) (map[string]string, error) { return args, nil },
			func(string) ([]screen.Element, error) { return nil, queryErr })
		if err != nil {
			t.Fatal(err)
		}
		matcher.Find(snapshot)
		err = (&runner{screenPoller: screenPoller{lastSnapshot: snapshot}}).newNotFoundError(selector, matcher)
		isAbsence := isAppFailure(err)
		if isAbsence != (queryErr == nil) || queryErr != nil && !errors.Is(err, queryErr) {
			t.Errorf("newNotFoundError() after the query error %v = %v, expected the query error if there is one, and otherwise an app failure", queryErr, err)
		}
	}
}
