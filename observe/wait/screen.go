package wait

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"rnws/internal/apierror"
	"rnws/observe/jsruntime"
	"rnws/observe/screen"
)

// newScreenCondition checks the target, the text and the route against one snapshot of the screen.
func (c Conditions) newScreenCondition(controller *screen.Controller) condition {
	return func(ctx context.Context, _ *jsruntime.Client) (checkResult, error) {
		readScreen := controller.Read
		if c.Native {
			readScreen = controller.ReadNative
		}
		snapshot, err := readScreen(ctx)
		if err != nil {
			return checkResult{}, err
		}
		if reason := snapshot.GetUnreadableReason(); reason != "" {
			return checkResult{description: reason, nextStep: "rnws screen"}, nil
		}
		getState := func() screen.State { return controller.EvaluateBlankState(ctx, snapshot) }
		var results []checkResult
		if c.Route != "" {
			results = append(results, checkRoute(snapshot, c.Route))
		}
		if c.Target != "" {
			selector := screen.ParseSelector(c.Target)
			results = append(results, c.checkVisibility(snapshot, getState, selector.String(), snapshot.FindMatches(selector)))
		}
		if c.Text != "" {
			results = append(results, c.checkVisibility(snapshot, getState, fmt.Sprintf("the text %.80q", c.Text), snapshot.FindContaining(c.Text)))
		}
		var descriptions []string
		for _, result := range results {
			descriptions = append(descriptions, result.description)
			if !result.isSatisfied {
				return result, nil
			}
		}
		return checkResult{isSatisfied: true, description: strings.Join(descriptions, "; ")}, nil
	}
}

func (c Conditions) checkVisibility(snapshot *screen.Snapshot, getState func() screen.State, subject string, matches []screen.Element) checkResult {
	result := checkResult{isSatisfied: c.Gone, description: subject + " does not show", nextStep: "rnws screen"}
	reason := snapshot.GetHiddenReason()
	switch visibleIndex := slices.IndexFunc(matches, screen.Element.IsVisible); {
	case visibleIndex >= 0:
		result.isSatisfied = !c.Gone
		result.description = matches[visibleIndex].FormatBrief() + " shows"
		if matches[visibleIndex].IsOpacityUnknown {
			result.description += " (its opacity is unknown: a native animation driver sets it)"
		}
		if reason != "" && !snapshot.IsPartial {
			result.description += " (" + reason + ")"
		}
	case c.Gone && reason != "":
		result.isSatisfied = false
		result.description = "cannot determine whether " + subject + " is gone: " + reason
	case len(matches) > 0:
		result.description += ": " + matches[0].String()
	case !c.Gone:
		result.description += fmt.Sprintf("; the screen is %s %.80q", getState(), snapshot.GetHeadline())
	}
	return result
}

func checkRoute(snapshot *screen.Snapshot, route string) checkResult {
	if snapshot.Route == "" {
		return checkResult{description: "the app shows no route of React Navigation or Expo Router", nextStep: "rnws route"}
	}
	expectedRoute := strings.Trim(route, "/")
	currentRoute := strings.Trim(snapshot.Route, "/")
	isPatternMatch, _ := path.Match(expectedRoute, currentRoute) // an invalid pattern can still be equal to the route
	return checkResult{expectedRoute == currentRoute || isPatternMatch && strings.Contains(expectedRoute, "*"), "the route is " + snapshot.Route, "rnws route navigate " + apierror.QuoteShellArg(route)}
}
