package locks

import (
	"context"
	"os/exec"
)

// ReadMemory returns the memory of at least those pids that are still running. It runs ps once, where gopsutil without
// cgo would run it for each process.
func ReadMemory(ctx context.Context, _ []int) map[int]Memory {
	output, _ := exec.CommandContext(ctx, "/bin/ps", "-axo", "pid=,rss=").Output() // without output, no memory is known
	return parseResidentSizes(string(output))
}
