package syncutil

// Trigger requests another iteration of one goroutine's loop, which receives from it.
// Requests that arrive before the goroutine receives are coalesced into one.
type Trigger chan struct{}

// NewTrigger returns a Trigger with no pending request.
func NewTrigger() Trigger { return make(Trigger, 1) }

// Fire requests an iteration. It never blocks.
func (t Trigger) Fire() {
	select {
	case t <- struct{}{}:
	default:
	}
}
