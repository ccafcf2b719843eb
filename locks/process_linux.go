package locks

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"
)

// getBootPrefix returns the boot ID and the PID namespace, which distinguish equal start ticks from another boot or
// container.
var getBootPrefix = sync.OnceValue(func() string {
	bootID, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return strings.TrimSpace(string(bootID)) + "/" + namespace + "/"
})

// inspectProcess reads /proc directly, because gopsutil derives the start time from the wall clock, so that it changes
// when the clock is set.
func inspectProcess(pid int) (Process, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return Process{}, false
	}
	// The name is in parentheses and may contain any character.
	nameStart := bytes.IndexByte(stat, '(')
	nameEnd := bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[nameEnd+1:]))
	const stateField, parentField, sessionField, threadCountField, startTimeField = 0, 1, 3, 17, 19
	if nameStart < 0 || nameEnd < nameStart || len(fields) <= startTimeField {
		return Process{}, false
	}
	// A zombie that still has other threads keeps its files and ports open.
	if fields[stateField] == "X" || fields[stateField] == "Z" && fields[threadCountField] == "1" {
		return Process{}, false
	}
	process := Process{Identity: Identity{pid, getBootPrefix() + fields[startTimeField]}, Name: string(stat[nameStart+1 : nameEnd])}
	process.isSuspended = fields[stateField] == "T"
	process.parentPID, _ = strconv.Atoi(fields[parentField])
	process.sessionID, _ = strconv.Atoi(fields[sessionField])
	process.startTicks, _ = strconv.ParseInt(fields[startTimeField], 10, 64)
	return process, true
}

func readEnvironment(pid int) []byte {
	block, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return block
}
