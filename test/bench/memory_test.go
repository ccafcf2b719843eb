//go:build bench && linux

package bench

import (
	"testing"

	"github.com/shirou/gopsutil/v3/process"
)

func init() {
	registerPeerRow(40, "memory", func(t *testing.T, s *peerFixture) {
		var deduplicated, summed []measurement
		for i, srv := range s.servers {
			processes := []*process.Process{getProcess(t, s.GetSupervisorPID()), getProcess(t, srv.agent.Server.Process.Pid)}
			if i > 0 {
				processes = findProcessesByEnv(srv.getMarkerVariable())
			}
			privateMB, sharedMB, totalMB := measureResidentMemory(processes)
			deduplicated, summed = append(deduplicated, measurement{srv.name, privateMB + sharedMB, "MB"}), append(summed, measurement{srv.name, totalMB, "MB"})
		}
		reportComparison("Memory, with one MCP client connected", newMaxRatioTarget(0.4), deduplicated)
		reportComparison("The same, counting a program's own file again for each process", newMaxRatioTarget(0.4), summed)
	})
}

// measureResidentMemory returns a server's resident memory in megabytes. Its processes run one program, so their
// shared pages count once.
func measureResidentMemory(processes []*process.Process) (privateMB, sharedMB, totalMB float64) {
	const megabyte = 1 << 20
	for _, p := range processes {
		if memory, err := p.MemoryInfoEx(); err == nil { // a peer's child process may have exited
			privateMB += float64(memory.RSS-memory.Shared) / megabyte
			sharedMB = max(sharedMB, float64(memory.Shared)/megabyte)
			totalMB += float64(memory.RSS) / megabyte
		}
	}
	return privateMB, sharedMB, totalMB
}
