package budget

import "golang.org/x/sys/unix"

// warningPressureLevel is the level at which Activity Monitor's memory graph turns yellow.
const warningPressureLevel = 2

// IsMemoryLow reports whether the kernel signals memory pressure. The free page count is a poor indicator on macOS,
// which compresses memory.
func IsMemoryLow() bool {
	level, err := unix.SysctlUint32("kern.memorystatus_vm_pressure_level")
	return err == nil && level >= warningPressureLevel
}
