package changes

import (
	"slices"

	"rnws/observe/timeline"
)

// compareErrors reports the errors that only one side has, regardless of their step and their count, and a failed app
// that has reported no error. A crash often causes several errors, of which it reports the first.
func (c *comparison) compareErrors(checkpoints []alignedCheckpoint) {
	getKey := func(message string) string { return timeline.NormalizeText(c.normalizer.normalizeText(message)) }
	sets := collectOccurrences(checkpoints, func(checkpoint *Checkpoint, add func(string, occurrence)) {
		for _, message := range checkpoint.Errors {
			add(getKey(message), occurrence{})
		}
	})
	for _, aligned := range checkpoints {
		addedErrors := slices.DeleteFunc(slices.Clone(aligned.current.Errors), func(message string) bool {
			key := getKey(message)
			return len(sets.first[key])+len(sets.second[key]) > 0 || !c.markReported("error "+key)
		})
		removedErrors := slices.DeleteFunc(slices.Clone(aligned.first.Errors), func(message string) bool {
			key := getKey(message)
			if len(sets.second[key]) == 0 {
				c.addIgnored(aligned.first.Step, ErrorKind, key, message, variesOnBase)
			}
			return len(sets.second[key]) == 0 || len(sets.current[key]) > 0 || !c.markReported("error "+key)
		})
		c.reportErrors(aligned, removedErrors, addedErrors)
	}
}

func (c *comparison) reportErrors(aligned alignedCheckpoint, removedErrors, addedErrors []string) {
	baseFailure, failure := aligned.first.Screen.Failure, aligned.current.Screen.Failure
	switch {
	case (baseFailure == "") != (aligned.second.Screen.Failure == ""):
		c.addIgnored(aligned.first.Step, ErrorKind, "failure", baseFailure+aligned.second.Screen.Failure, variesOnBase)
	case aligned.hasEqualFailureState():
		delete(c.reportedKeys, "failure")
	case !c.markReported("failure"):
		return
	case failure != "":
		c.addChange(aligned.current, ErrorKind, "", append(addedErrors, failure)[0])
		return
	default:
		c.addChange(aligned.current, ErrorKind, append(removedErrors, baseFailure)[0], "")
		return
	}
	for _, message := range addedErrors {
		c.addChange(aligned.current, ErrorKind, "", message)
	}
	if c.showsSameRoute(aligned) { // otherwise the worktree may not have reached the code that logged the errors
		for _, message := range removedErrors {
			c.addChange(aligned.current, ErrorKind, message, "")
		}
	}
}

// compareSteps reports the steps that fail or run on one side only.
func (c *comparison) compareSteps(checkpoints []alignedCheckpoint) {
	c.compareFlowFailures()
	for _, aligned := range checkpoints {
		for _, failure := range slices.Concat(aligned.first.OptionalFailures, aligned.current.OptionalFailures) {
			outcomes := [3]string{}
			for index, checkpoint := range []*Checkpoint{aligned.first, aligned.second, aligned.current} {
				outcomes[index] = checkpoint.describeOptionalStep(failure.Key)
			}
			if (outcomes[0] == passed) != (outcomes[1] == passed) {
				c.addIgnored(failure.Step, StepKind, failure.Key, "the outcome of "+failure.Command, variesOnBase)
			} else if (outcomes[0] == passed) != (outcomes[2] == passed) {
				c.addStepChange(failure.Step, aligned.current.Key, outcomes[0], outcomes[2])
			}
		}
	}
	if len(c.Changes) == 0 && c.current.Failure == nil && c.baseline.First.Failure == nil && c.baseline.Second.Failure == nil {
		c.compareExecutedSteps()
	}
}

const passed = "passed"

func describeFailure(failure *StepFailure) string { return "failed: " + failure.Message }

func (c *Checkpoint) describeOptionalStep(key string) string {
	for _, failure := range c.OptionalFailures {
		if failure.Key == key {
			return describeFailure(&failure)
		}
	}
	return passed
}

func (c *comparison) addStepChange(step Step, checkpointKey, before, after string) {
	c.addChange(&Checkpoint{Step: Step{Key: checkpointKey, Number: step.Number, Command: step.Command}}, StepKind, before, after)
}

// compareFlowFailures reports the earliest step that ends the flow on one side only.
func (c *comparison) compareFlowFailures() {
	first, second, current := c.baseline.First, c.baseline.Second, c.current
	if !c.baseline.IsReproducible() {
		failure := first.Failure
		if failure == nil {
			failure = second.Failure
		}
		c.addIgnored(failure.Step, StepKind, failure.Key, failure.Command+" "+describeFailure(failure), variesOnBase)
	}
	switch key := getFailureKey(current.Failure); {
	case key == getFailureKey(first.Failure) || key == getFailureKey(second.Failure):
	case current.Failure != nil && (first.Failure == nil || current.failsBefore(first)):
		c.addStepChange(current.Failure.Step, current.getLastCheckpointKey(), passed, describeFailure(current.Failure))
	default:
		c.addStepChange(first.Failure.Step, first.getLastCheckpointKey(), describeFailure(first.Failure), passed)
	}
}

// failsBefore reports whether r ended at an earlier step than other. Both must have failed.
func (r Recording) failsBefore(other Recording) bool {
	return r.Failure.Number < other.Failure.Number || r.Failure.Number == other.Failure.Number && r.Failure.PassedStepCount < other.Failure.PassedStepCount
}

func (r Recording) getLastCheckpointKey() string {
	if len(r.Checkpoints) == 0 {
		return ""
	}
	return r.Checkpoints[len(r.Checkpoints)-1].Key
}

// compareExecutedSteps reports the first step that a condition skips on one side only.
func (c *comparison) compareExecutedSteps() {
	const executed, skipped = "ran", "did not run"
	for _, checkpoint := range slices.Concat(c.baseline.First.Checkpoints, c.current.Checkpoints) {
		isInFirst := c.baseline.First.FindCheckpoint(checkpoint.Key) != nil
		switch {
		case isInFirst != (c.baseline.Second.FindCheckpoint(checkpoint.Key) != nil):
			c.addIgnored(checkpoint.Step, StepKind, checkpoint.Command, "whether "+checkpoint.Command+" runs", variesOnBase)
		case isInFirst && c.current.FindCheckpoint(checkpoint.Key) == nil:
			c.addChange(&checkpoint, StepKind, executed, skipped)
			return
		case !isInFirst:
			c.addChange(&checkpoint, StepKind, skipped, executed)
			return
		}
	}
}
