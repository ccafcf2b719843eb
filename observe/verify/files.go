package verify

import (
	"fmt"
	"slices"

	"rnws/devices"
	"rnws/internal/textfmt"
	"rnws/lifecycle/metro"
	"rnws/observe/coverage"
)

// explainUnmeasured returns why the function at index can run on platform without a hit, or "".
func explainUnmeasured(instrumentation metro.Instrumentation, index int, platform string) string {
	switch {
	case slices.Contains(instrumentation.Worklets, index) && platform != string(devices.Web):
		return "a worklet can run on the UI runtime, which has no probes"
	case slices.Contains(instrumentation.Unprobed, index):
		return "the compiler has removed or rewritten it"
	default:
		return ""
	}
}

// evaluateFile determines whether the change of file has run. executed contains the outline indexes that have.
func (a analyzer) evaluateFile(file analyzedFile, executed map[int]bool, instrumentation metro.Instrumentation) FileResult {
	result := FileResult{Path: file.name, Executed: Unknown, Reason: file.unknownReason}
	if file.unknownReason != "" {
		return result
	}
	if instrumentation.Hash != file.hash {
		instrumentation = metro.Instrumentation{Problem: "Metro has not built this version with probes"}
	}
	for _, index := range file.changed {
		function := FunctionResult{Name: file.outline[index].Name, Line: file.outline[index].Line}
		if executed[index] {
			result.ExecutedFunctions = append(result.ExecutedFunctions, function)
			continue
		}
		function.Reason = explainUnmeasured(instrumentation, index, a.platform)
		if function.Reason != "" {
			result.UnmeasuredFunctions = append(result.UnmeasuredFunctions, function)
		} else {
			result.UnexecutedFunctions = append(result.UnexecutedFunctions, function)
		}
	}
	result.Executed, result.Reason = a.classifyExecution(result, executed[coverage.TopLevel], instrumentation.Problem)
	if result.Executed == Unknown && len(result.UnmeasuredFunctions) == 0 {
		result.UnexecutedFunctions = nil // without probes, they may have run
	}
	return result
}

func (a analyzer) classifyExecution(result FileResult, isLoaded bool, instrumentationProblem string) (executed Execution, reason string) {
	otherRuntimeReason := explainOtherRuntime(result.Path, a.platform, a.modules)
	switch {
	case len(result.ExecutedFunctions) > 0:
		return Executed, ""
	case !a.hasBundle:
		return Unknown, "the app does not bundle"
	case !isLoaded && otherRuntimeReason != "": // Expo Router bundles the routes of every platform
		return Unknown, otherRuntimeReason
	case !a.modules[result.Path]:
		return NotExecuted, "it is not in the " + a.platform + " bundle: nothing imports it"
	case instrumentationProblem != "":
		return Unknown, "it has no probes: " + instrumentationProblem
	case !isLoaded:
		return NotExecuted, "it is in the bundle, and the app has not loaded it"
	case len(result.UnmeasuredFunctions) > 0:
		return Unknown, "it was imported, and a changed function cannot be measured"
	default:
		return NotExecuted, "it was imported, and no changed function ran"
	}
}

// checkFiles passes if every file was executed.
func checkFiles(files []FileResult) Check {
	counts := map[Execution]int{}
	for _, file := range files {
		counts[file.Executed]++
	}
	detail := fmt.Sprintf("%d of %s ran", counts[Executed], textfmt.FormatCount(len(files), "changed file"))
	if counts[Unknown] > 0 {
		detail += fmt.Sprintf(", and %d cannot be measured", counts[Unknown])
	}
	if len(files) == 0 {
		detail = "no app code has changed"
	}
	return Check{Name: executedCheck, Passed: counts[Executed] == len(files), Detail: detail}
}
