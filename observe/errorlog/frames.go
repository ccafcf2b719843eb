package errorlog

import (
	"slices"
	"strings"

	"rnws/observe/sourcemap"
)

// dropConstructorFrames removes the constructor frames of Error subclasses, which Hermes includes and V8 does not. The
// script removes them by inspecting the prototype chain. An error from before the script was installed is only text,
// so its class is known only if message contains the name.
func dropConstructorFrames(message string, stack []sourcemap.Position) []sourcemap.Position {
	const maxConstructorFrames = 12 // Babel's class transform adds up to six frames for the first subclass
	index := slices.IndexFunc(stack[:min(len(stack), maxConstructorFrames)], func(frame sourcemap.Position) bool {
		isErrorClass := strings.HasSuffix(frame.Function, "Error") || strings.HasSuffix(frame.Function, "Exception")
		return isErrorClass && strings.Contains(" "+message, " "+frame.Function+": ")
	})
	if index+1 == len(stack) {
		return stack
	}
	return stack[index+1:]
}

// dropEngineFrames removes the frames of Hermes's own implementation of promises and async functions.
func dropEngineFrames(stack []sourcemap.Position) (appFrames []sourcemap.Position) {
	for i, frame := range stack {
		resumesBody := i > 0 && frame.Line == 0 && sourcemap.IsAsyncBody(stack[i-1].Function)
		if !resumesBody && frame.URL != "InternalBytecode.js" {
			appFrames = append(appFrames, frame)
		}
	}
	return appFrames
}
