package jsruntime

import "sync/atomic"

// debuggerState describes which debuggers use a session, and whether the engine can be interrupted.
type debuggerState struct {
	isEnabled        atomic.Bool  // rnws has enabled the Debugger domain
	proxyClientCount atomic.Int32 // other debuggers that share the connection
	// isEngineAffected is true if the engine's version has the crash that engineInfo.crashesOnInterrupt describes.
	isEngineAffected atomic.Bool
	// isInterruptUnsafe is true if the engine may be affected, and initializeStepState has not protected the current run.
	isInterruptUnsafe atomic.Bool
}

func (d *debuggerState) hasProxyClient() bool { return d.proxyClientCount.Load() > 0 }

// receivesPauseEvents reports whether the Debugger domain is, or may be, enabled on the session.
func (d *debuggerState) receivesPauseEvents() bool { return d.isEnabled.Load() || d.hasProxyClient() }
