package changes

import (
	"cmp"
	"slices"

	"rnws/devices"
)

// Result is the result of Comparer.Compare. The Flow fields are empty.
type Result struct {
	Changes []Change
	Ignored []Ignored
	// IgnoredAreas are the areas of each checkpoint's screenshots that vary by themselves, by checkpoint key.
	IgnoredAreas map[string][]devices.Rect
}

// Comparer compares runs of one flow with its baseline. It is not safe for concurrent use.
type Comparer struct {
	baseline   Baseline
	normalizer normalizer
	// elementVariations are keyed by the IDs of baseline.First. A variation that one step reveals applies to all steps.
	elementVariations map[string]elementVariation
}

// NewComparer returns a Comparer for runs with localValues.
func NewComparer(baseline Baseline, localValues map[string]string) *Comparer {
	c := &Comparer{
		baseline: baseline, normalizer: newNormalizer(baseline.First, baseline.Second, Recording{LocalValues: localValues}),
		elementVariations: map[string]elementVariation{},
	}
	for _, first := range baseline.First.Checkpoints {
		second := baseline.Second.FindCheckpoint(first.Key)
		if second != nil && c.routesMatch(&first, second, second) {
			c.learnElementVariations(first.Screen, second.Screen)
		}
	}
	return c
}

// alignedCheckpoint is one checkpoint in the two runs of the base and in the run of the worktree.
type alignedCheckpoint struct{ first, second, current *Checkpoint }

// MatchesBase reports whether checkpoint, of the worktree's run, shows the same screen as the base. It is true if the
// base has no such checkpoint.
func (c *Comparer) MatchesBase(checkpoint *Checkpoint) bool {
	aligned, isAligned := c.alignCheckpoint(checkpoint)
	if !isAligned {
		return true
	}
	comparison := c.newComparison(Recording{Checkpoints: []Checkpoint{*checkpoint}})
	err := comparison.compareScreens(aligned)
	checkpoint.Screen.matchesBase = err == nil && len(comparison.Changes) == 0 && aligned.hasEqualFailureState()
	return checkpoint.Screen.matchesBase
}

func (c *Comparer) alignCheckpoint(current *Checkpoint) (aligned alignedCheckpoint, isAligned bool) {
	aligned = alignedCheckpoint{c.baseline.First.FindCheckpoint(current.Key), c.baseline.Second.FindCheckpoint(current.Key), current}
	return aligned, aligned.first != nil && aligned.second != nil
}

func (a alignedCheckpoint) hasEqualFailureState() bool {
	return (a.first.Screen.Failure != "") == (a.current.Screen.Failure != "")
}

// isComparable reports whether the step has failed in all runs or in none, and likewise the app.
func (a alignedCheckpoint) isComparable() bool {
	return !slices.ContainsFunc([]*Checkpoint{a.first, a.second, a.current}, func(checkpoint *Checkpoint) bool {
		return checkpoint.IsIncomplete != a.first.IsIncomplete || (checkpoint.Screen.Failure != "") != (a.first.Screen.Failure != "")
	})
}

// comparison is the state of one call of Compare.
type comparison struct {
	*Comparer
	Result
	current Recording
	// reportedKeys identify the differences that have been reported, so that they are not reported at later steps.
	reportedKeys map[string]bool
	// changedAreas are the areas of the reported pixel changes, by route.
	changedAreas map[string][]devices.Rect
}

func (c *Comparer) newComparison(current Recording) *comparison {
	return &comparison{
		Comparer: c, Result: Result{IgnoredAreas: map[string][]devices.Rect{}}, current: current,
		reportedKeys: map[string]bool{}, changedAreas: map[string][]devices.Rect{},
	}
}

// Compare returns the changes from the baseline to current, in the order of the steps.
func (c *Comparer) Compare(current Recording) (Result, error) {
	comparison := c.newComparison(current)
	var alignedCheckpoints []alignedCheckpoint
	for index := range current.Checkpoints {
		if aligned, isAligned := c.alignCheckpoint(&current.Checkpoints[index]); isAligned {
			alignedCheckpoints = append(alignedCheckpoints, aligned)
		}
	}
	for _, aligned := range alignedCheckpoints {
		if err := comparison.compareScreens(aligned); err != nil {
			return Result{}, err
		}
		comparison.compareRenders(aligned)
	}
	comparison.compareRequests(alignedCheckpoints)
	comparison.compareErrors(alignedCheckpoints)
	comparison.compareSteps(alignedCheckpoints)
	slices.SortStableFunc(comparison.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(current.indexCheckpoint(a.CheckpointKey), current.indexCheckpoint(b.CheckpointKey)))
	})
	return comparison.Result, nil
}

func (r Recording) indexCheckpoint(key string) int {
	return slices.IndexFunc(r.Checkpoints, func(checkpoint Checkpoint) bool { return checkpoint.Key == key })
}

func (c *comparison) addChange(checkpoint *Checkpoint, kind Kind, before, after string) {
	before, after = truncatePair(before, after)
	c.Changes = append(c.Changes, Change{Step: checkpoint.Number, Command: checkpoint.Command, Kind: kind, Before: before, After: after, CheckpointKey: checkpoint.Key})
}

// markReported records keys, and reports whether none of them had been recorded.
func (c *comparison) markReported(keys ...string) (isNew bool) {
	isNew = !slices.ContainsFunc(keys, func(key string) bool { return c.reportedKeys[key] })
	for _, key := range keys {
		c.reportedKeys[key] = true
	}
	return isNew
}

// addIgnored lists a variation once for each identity.
func (c *comparison) addIgnored(step Step, kind Kind, identity, what, reason string) {
	if c.markReported("ignored " + string(kind) + identity) {
		what, _ = truncatePair(what, "")
		c.Ignored = append(c.Ignored, Ignored{Step: step.Number, Kind: kind, What: what, Reason: reason})
	}
}

// routesMatch reports whether the route of current is a possible value of the base's route. With current equal to
// second, it reports whether the two runs of the base show the same screen, perhaps with different IDs.
func (c *Comparer) routesMatch(first, second, current *Checkpoint) bool {
	firstRoute, route := c.normalizer.normalizeText(first.Screen.Route), c.normalizer.normalizeText(current.Screen.Route)
	routeVariation := findVariation(firstRoute, c.normalizer.normalizeText(second.Screen.Route))
	return firstRoute == route || !routeVariation.isArbitrary && routeVariation.allowsText(firstRoute, route)
}

// showsSameRoute reports whether all three runs show the app's screen of one route.
func (c *Comparer) showsSameRoute(aligned alignedCheckpoint) bool {
	return aligned.isComparable() && c.routesMatch(aligned.first, aligned.second, aligned.second) && c.routesMatch(aligned.first, aligned.second, aligned.current)
}

// compareScreens compares the routes, and the elements and pixels if those are equal.
func (c *comparison) compareScreens(aligned alignedCheckpoint) error {
	if !aligned.isComparable() {
		return nil
	}
	firstRoute, secondRoute, route := aligned.first.Screen.Route, aligned.second.Screen.Route, aligned.current.Screen.Route
	if c.normalizer.normalizeText(firstRoute) != c.normalizer.normalizeText(secondRoute) {
		c.addIgnored(aligned.first.Step, RouteKind, firstRoute, firstRoute+" or "+secondRoute, variesOnBase)
	}
	switch {
	case c.showsSameRoute(aligned):
		delete(c.reportedKeys, "route")
		return c.comparePixels(aligned, c.compareElements(aligned))
	case route != secondRoute && !c.routesMatch(aligned.first, aligned.second, aligned.current):
		// While the sides are on different routes, further navigation is a consequence of the first difference.
		if c.markReported("route", "route "+firstRoute+" "+route) {
			c.addChange(aligned.current, RouteKind, firstRoute, route)
		}
	}
	return nil
}
