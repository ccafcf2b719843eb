package inject

import (
	"fmt"
	"strings"
	"time"

	"rnws/internal/cdp"
)

// BindingName is the CDP binding through which the script sends messages.
const BindingName = "__rnwsSend"

// Payloads of the binding other than JSON batches.
const (
	// StartSignal reports that a bundle with the prelude has started to run.
	StartSignal = "started"
	// GuardSignal reports that the loop of GuardExpression has started.
	GuardSignal = "guarding"
	// InspectPromisePrefix, followed by a promise ID, requests a call of ReportPromiseState.
	InspectPromisePrefix = "peek "
)

// TimerWrapper is the name, in call stacks, of the script's function that calls the app's timer callbacks.
const TimerWrapper = "runTimedCallback"

// hasBundleRunExpression is true once Metro's bundle has run. Until then, React Native
// has not installed the console that the script intercepts.
const hasBundleRunExpression = `typeof __r==="function"`

// InstallExpression installs the full bundle, over an existing installation if there is one, and evaluates to the
// installation report. runID is used only if no script is installed yet. The report includes the batches
// after entry number lastReceived.
func InstallExpression(runID string, lastReceived int64) string {
	options := cdp.FormatLiteral(map[string]any{"id": runID, "binding": BindingName, "received": lastReceived})
	return hasBundleRunExpression + "?" + formatBundleCall(fullBundle+"return __rnws.describeInstallation(options.received)", options) + `:"{}"`
}

// DocumentStartScript installs the early bundle in a new browser document whose origin is one of origins.
func DocumentStartScript(origins []string) string {
	return "if(" + IsAppDocumentExpression(origins) + ")" + formatEarlyInstall("crypto.randomUUID()")
}

// DocumentStartCall calls a method of the early bundle in a new browser document whose origin is one of origins.
func DocumentStartCall(origins []string, method string, argument any) string {
	return IsAppDocumentExpression(origins) + "&&globalThis.__rnws&&" + formatInvocation("call", method, argument)
}

// formatEarlyInstall returns an expression that installs the early bundle with the run ID that runIDExpression computes.
func formatEarlyInstall(runIDExpression string) string {
	return formatBundleCall(earlyBundle, "{id:"+runIDExpression+",binding:"+cdp.FormatLiteral(BindingName)+",received:0}")
}

// formatBundleCall returns an expression that runs bundle as the body of a function with the parameter `options`.
func formatBundleCall(bundle, options string) string {
	return "(function(options){'use strict';\n" + bundle + "})(" + options + ")"
}

// IsAppDocumentExpression is true in a top-level document whose origin is one of origins. It uses only
// operators and unforgeable properties, because it also runs in the documents of other sites.
func IsAppDocumentExpression(origins []string) string {
	comparisons := make([]string, len(origins))
	for i, origin := range origins {
		comparisons[i] = "location.origin===" + cdp.FormatLiteral(origin)
	}
	return "window===top&&(" + strings.Join(comparisons, "||") + ")"
}

// RestrictToOrigins makes expression evaluate to "{}" unless the page is on one of origins and has run its bundle.
// origins is nil for a native runtime, and expression is then returned unchanged.
func RestrictToOrigins(origins []string, expression string) string {
	if origins == nil {
		return expression
	}
	return IsAppDocumentExpression(origins) + "&&" + hasBundleRunExpression + "?(" + expression + `):"{}"`
}

// compilationBytesExpression is COMPILATION_BYTES of src/core/hermes.js, for a runtime without the script.
const compilationBytesExpression = "600*1024"

// HeartbeatExpression evaluates to the heartbeat response. If runID is the current run, the script drops
// its backlog up to entry number lastStored.
func HeartbeatExpression(runID string, lastStored int64) string {
	// Without the script, the expression allocates the buffer that accountForCompilation would.
	const withoutScript = `(globalThis.HermesInternal&&new ArrayBuffer(` + compilationBytesExpression + `),` + hasBundleRunExpression + `?'{"bare":true}':"{}")`
	return `globalThis.__rnws&&__rnws.heartbeat?` + formatInvocation("heartbeat", runID, lastStored) + `:` + withoutScript
}

// CallExpression calls a method for an Evaluator, and evaluates to the reply.
func CallExpression(runID, method string, argument any) string {
	return formatRunInvocation(runID, "call", method, argument)
}

// PollExpression evaluates to the reply of the call whose earlier reply was {"pending": callID}.
func PollExpression(runID string, callID int) string {
	return formatRunInvocation(runID, "poll", callID)
}

// LogNonceExpression is LogNonce for a run that has no Evaluator yet.
func LogNonceExpression(runID, nonce string) string {
	return CallExpression(runID, logNonceMethod, nonce)
}

// DescribeInstallationExpression evaluates to the installation report, with the batches after entry number lastReceived.
func DescribeInstallationExpression(runID string, lastReceived int64) string {
	return formatRunInvocation(runID, "describeInstallation", lastReceived)
}

// GuardExpression blocks the JavaScript thread in a loop of the script, until it is released or timeout elapses.
func GuardExpression(runID string, timeout time.Duration) string {
	return formatRunInvocation(runID, "guardThread", timeout.Milliseconds())
}

// FinishStepExpression records that the engine's debugger has stepped once, and releases the guard.
const FinishStepExpression = "__rnws.hasStepState=true,__rnws.releaseThread(0)"

// StoreReplayObjectsFunction returns the declaration of a function that stores its arguments for
// FormatReplayExpression and releases the guard after releaseDelay.
func StoreReplayObjectsFunction(releaseDelay time.Duration) string {
	return fmt.Sprintf(`function(){__rnws.replayObjects=arguments;__rnws.releaseThread(%d)}`, releaseDelay.Milliseconds())
}

// FormatReplayExpression evaluates to the text of each console call in messages. An argument that is
// a number is an index into the objectCount objects that StoreReplayObjectsFunction stored.
func FormatReplayExpression(runID string, messages [][]any, objectCount int) string {
	return formatRunInvocation(runID, "formatReplay", messages, objectCount)
}

// TrackedPromiseExpression evaluates to the promise that the script tracks under promiseID, or to undefined.
func TrackedPromiseExpression(promiseID int) string {
	return fmt.Sprintf("globalThis.__rnws?.trackedPromises?.[%d]?.promise", promiseID)
}

// formatRunInvocation is like formatInvocation, but evaluates to {"gone":true} unless runID is the current run.
func formatRunInvocation(runID, function string, arguments ...any) string {
	return `globalThis.__rnws&&__rnws.id===` + cdp.FormatLiteral(runID) + `?` + formatInvocation(function, arguments...) + `:'{"gone":true}'`
}

// formatInvocation returns an expression that calls a function of __rnws.
func formatInvocation(function string, arguments ...any) string {
	arrayLiteral := cdp.FormatLiteral(arguments)
	return "__rnws." + function + "(" + arrayLiteral[1:len(arrayLiteral)-1] + ")"
}

// SerializeVariablesExpression evaluates, in a paused frame, to a JSON array with an abbreviated value for each of names.
func SerializeVariablesExpression(names []string) string {
	getters := make([]string, len(names))
	for i, name := range names {
		getters[i] = "function(){return " + name + "}"
	}
	return "__rnws.serializeValues([" + strings.Join(getters, ",") + "],3,200,true)"
}

// SerializeValueExpression evaluates expression once in a paused frame, and evaluates to a JSON array with its value.
// It falls back to JSON.stringify if the script is not installed yet.
func SerializeValueExpression(expression string) string {
	const serialize = `(function(v){return globalThis.__rnws&&__rnws.serializeValues?__rnws.serializeValues([function(){return v}],16,65536):JSON.stringify([v])})`
	return serialize + "((" + expression + "\n))"
}
