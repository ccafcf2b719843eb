package api

import (
	"time"

	"rnws/internal/apierror"
)

// ErrSuspended fails a call that needs a suspended project, before the call has had any effect. Client.Call repeats
// such a call with Request.ShouldWake.
var ErrSuspended = apierror.Define("PROJECT_SUSPENDED", "The project is suspended, and this call does not wake it.", "rnws up")

// WakeTimeout limits the wake before a call with Request.ShouldWake, which can boot a device and build a bundle. The
// call's own timeout starts afterwards.
const WakeTimeout = 15 * time.Minute
