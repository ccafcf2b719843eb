package locks

import (
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"

	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/windows"
)

// inspectProcess reads all fields through one handle, so that they describe the same process.
func inspectProcess(pid int) (Process, bool) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return Process{}, false
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // a close error is not recoverable

	var creationTime, unusedTime windows.Filetime
	if state, _ := windows.WaitForSingleObject(handle, 0); state != uint32(windows.WAIT_TIMEOUT) ||
		windows.GetProcessTimes(handle, &creationTime, &unusedTime, &unusedTime, &unusedTime) != nil {
		return Process{}, false
	}
	result := Process{Identity: Identity{pid, strconv.FormatInt(creationTime.Nanoseconds(), 10)}, startTicks: creationTime.Nanoseconds()}

	var basicInfo windows.PROCESS_BASIC_INFORMATION
	if windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basicInfo), uint32(unsafe.Sizeof(basicInfo)), nil) == nil {
		result.parentPID = int(basicInfo.InheritedFromUniqueProcessId)
	}
	var imagePath [1024]uint16
	size := uint32(len(imagePath))
	if windows.QueryFullProcessImageName(handle, 0, &imagePath[0], &size) == nil {
		result.Name = filepath.Base(windows.UTF16ToString(imagePath[:size]))
	}
	return result, true
}

func readEnvironment(pid int) []byte {
	variables, _ := (&process.Process{Pid: int32(pid)}).Environ()
	return []byte(strings.Join(variables, "\x00") + "\x00")
}
