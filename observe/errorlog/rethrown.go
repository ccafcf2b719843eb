package errorlog

import (
	"rnws/devices"
	"rnws/internal/lazy"
	"rnws/observe/timeline"
)

// rethrownBuildErrorPattern matches the error types that Metro's formatBundlingError assigns to source errors.
var rethrownBuildErrorPattern = lazy.Regexp(`^Uncaught (TransformError|UnableToResolveError): `)

// IsRethrownBuildError reports whether event is a failed build that Expo's Fast Refresh client has thrown in a page,
// to show it in LogBox. The timeline has the same failure as a Build event.
func IsRethrownBuildError(event timeline.Event) bool {
	return event.Kind == timeline.Exception && event.Platform == devices.Web && rethrownBuildErrorPattern().MatchString(event.Text)
}
