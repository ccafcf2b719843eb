package ports

import "sync"

// heldPorts maps each port on which this process listens in place of a suspended Metro to that project's root.
var heldPorts sync.Map

// MarkHeld records that this process listens on port for the suspended project at root, until unmark is called.
// Meanwhile the port is reserved for root and FindListeningAddr ignores it, so that root's next Metro starts on it.
func MarkHeld(port int, root string) (unmark func()) {
	heldPorts.Store(port, root)
	return func() { heldPorts.CompareAndDelete(port, root) }
}

// findHeldPortOwner returns the root for which port is held, or "".
func findHeldPortOwner(port int) string {
	value, _ := heldPorts.Load(port)
	root, _ := value.(string)
	return root
}
