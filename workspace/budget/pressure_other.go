//go:build !darwin

package budget

import "github.com/shirou/gopsutil/v3/mem"

const minAvailablePercent = 10

// IsMemoryLow reports whether less than minAvailablePercent of the machine's memory is available.
func IsMemoryLow() bool {
	memory, err := mem.VirtualMemory()
	return err == nil && memory.Available*100 < memory.Total*minAvailablePercent
}
