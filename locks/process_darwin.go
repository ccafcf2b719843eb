package locks

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// inspectProcess uses sysctl directly, because gopsutil runs ps to detect a stateZombie.
func inspectProcess(pid int) (Process, bool) {
	const stateStopped, stateZombie = 4, 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || info.Proc.P_stat == stateZombie {
		return Process{}, false
	}
	startTicks := info.Proc.P_starttime.Nano()
	session, _ := unix.Getsid(pid)
	return Process{
		Identity:   Identity{pid, strconv.FormatInt(startTicks, 10)},
		Name:       unix.ByteSliceToString(info.Proc.P_comm[:]),
		parentPID:  int(info.Eproc.Ppid),
		sessionID:  session,
		startTicks: startTicks,

		isSuspended: info.Proc.P_stat == stateStopped,
	}, true
}

// readEnvironment returns the kern.procargs2 block, in which the arguments precede the environment.
func readEnvironment(pid int) []byte {
	block, _ := unix.SysctlRaw("kern.procargs2", pid)
	return block
}
