package jsruntime

import "rnws/internal/lazy"

var (
	// scriptFramePattern matches a frame of the injected script, which has a position but no file.
	scriptFramePattern = lazy.Regexp(`(?m)\n +at (eval \((native|<anonymous>)\)|(.* \()?(<anonymous>)?:\d+:\d+\)?)$`)
	// engineFramePattern matches the frames of Hermes's promise implementation.
	engineFramePattern = lazy.Regexp(`(?m)(\n +at (next|throw) \(native\))?\n +at .*\(address at InternalBytecode\.js:\d+:\d+\)$`)
	// asyncBodyPrefixPattern matches the prefix that Hermes adds to the name of an async function's body.
	asyncBodyPrefixPattern = lazy.Regexp(`(\n +at )(\?anon_\d+_)+`)
	// evalOriginPattern matches how V8 names the file of evaluated code. Hermes names it "JavaScript".
	evalOriginPattern = lazy.Regexp(`\(eval at .*\), <anonymous>:`)
)

// removeInternalFrames returns stack with only the frames of the app and of the evaluated code.
func removeInternalFrames(stack string) string {
	stack = engineFramePattern().ReplaceAllLiteralString(stack, "")
	stack = asyncBodyPrefixPattern().ReplaceAllString(stack, "$1")
	stack = evalOriginPattern().ReplaceAllLiteralString(stack, "(JavaScript:")
	return scriptFramePattern().ReplaceAllLiteralString(stack, "")
}
