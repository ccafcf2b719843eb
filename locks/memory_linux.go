package locks

import (
	"context"

	"github.com/shirou/gopsutil/v3/process"
)

// ReadMemory returns the memory of each of pids that is still running.
func ReadMemory(ctx context.Context, pids []int) map[int]Memory {
	memoryByPID := map[int]Memory{}
	for _, pid := range pids {
		if info, err := (&process.Process{Pid: int32(pid)}).MemoryInfoExWithContext(ctx); err == nil {
			memoryByPID[pid] = Memory{PrivateBytes: int64(info.RSS - info.Shared), SharedBytes: int64(info.Shared)}
		}
	}
	return memoryByPID
}
