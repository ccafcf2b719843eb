package freshness

import "time"

// age is the time in milliseconds between an event and the report that describes it.
type age float64

// refreshReport is the script's description of the app's modules and its Fast Refresh state.
type refreshReport struct {
	ModuleCount    int      `json:"moduleCount"`
	Modules        string   `json:"modulePaths"`  // newline-separated paths; empty if ModuleCount is unchanged
	DroppedModules []string `json:"deletedPaths"` // modules that are no longer imported
	Updates        []update

	// SnapshotIDs lists the snapshot ids of the bundles that the app has run. The preload sets them.
	SnapshotIDs []string `json:"snapshotIds"`
	// PushedHashes maps a module name to the hash from its last Fast Refresh, or to nil if it is no longer imported.
	PushedHashes map[string]*string `json:"updateHashes"`

	RunAge          age `json:"bundleAgeMs"`       // time since the bundle started to run
	ObservationAge  age `json:"trackingAgeMs"`     // time since the script started to observe Fast Refresh
	RegistrationAge age `json:"registrationAgeMs"` // time since the app registered with Metro for updates; 0 until it has
	LastSuccessAge  age `json:"successAgeMs"`      // time since the start of the last update that built successfully
	FailureAge      age `json:"failureAgeMs"`      // time since the start of the build that produced Failure
	EmptyUpdateAge  age `json:"emptyRoundAgeMs"`   // time since the last update if it was empty; otherwise 0

	HasClient, IsConnected, IsBusy, IsRendering, IsReloading bool
	IsOff                                                    bool `json:"isDisabled"`
	HasUnappliedUpdate                                       bool `json:"hasPendingUpdate"` // Fast Refresh is off, and has received an update that it has not applied

	Failure        string
	FilesThatThrew []string `json:"failedPaths"` // files whose new code threw an exception

	requestTime time.Time
}

// update is the latest Fast Refresh update that contained a file.
type update struct {
	File   string
	Number int `json:"round"` // counts the run's updates, from 1
	Age    age `json:"ageMs"`
}

// toTime converts an age to a time. The result is early by the latency of the request.
func (r refreshReport) toTime(milliseconds age) time.Time {
	return r.requestTime.Add(-time.Duration(float64(milliseconds) * float64(time.Millisecond)))
}

// isReceivingUpdates reports whether every update from Metro is applied, and further updates can arrive.
func (r refreshReport) isReceivingUpdates() bool {
	return r.IsConnected && !r.HasUnappliedUpdate && !r.IsBusy && r.Failure == ""
}
