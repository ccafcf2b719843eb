package ports

import "strconv"

// serviceKeySeparator follows the project root in the allocator key of a service's port.
const serviceKeySeparator = "\nservice "

// GetServiceKey returns the key that identifies a service's port portName wherever the Allocator takes a root.
func GetServiceKey(root, service, portName string) string {
	return root + serviceKeySeparator + service + "." + portName
}

// AssignServicePort returns a free port for key, its assigned one if possible, without reserving it. It never selects
// one of excludedPorts or the first port, which an app without a dev-server setting takes for Metro's.
func (a *Allocator) AssignServicePort(key string, excludedPorts []int) (int, error) {
	firstPort, _ := strconv.Atoi(a.firstPort) // Allocate reports an invalid value
	defer a.Release(key)
	return a.Allocate(key, append([]int{firstPort}, excludedPorts...))
}

// IsAssigned reports whether port is assigned to any project's Metro or service. It ignores store errors.
func (a *Allocator) IsAssigned(port int) bool {
	var row assignment
	_ = a.db.WithConnections(func() error { return a.db.Reader.Where("port = ?", port).Find(&row).Error })
	return row.Root != ""
}
