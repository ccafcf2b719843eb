package locks

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Windows has no graceful termination signal for a process without a window.
var stopSignals = []stopSignal{{"TerminateProcess", os.Kill}}

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// resumeSuspended does nothing on Windows, where TerminateProcess also works on a suspended process.
func resumeSuspended(Identity) {}

// Detach configures cmd to run independently of this process and its terminal. cmd gets a hidden console, because
// without a console each of its children would open a window.
func Detach(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
	if canLeaveJob() {
		// Agent hosts run their tools in a job object, and terminate its processes when they close it.
		cmd.SysProcAttr.CreationFlags |= windows.CREATE_BREAKAWAY_FROM_JOB
	}
}

// canLeaveJob reports whether this process is in a job that allows breakaway. In any
// other job, CREATE_BREAKAWAY_FROM_JOB makes CreateProcess fail.
func canLeaveJob() bool {
	const currentJob = 0
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	err := windows.QueryInformationJobObject(currentJob, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)), nil)
	return err == nil && limits.BasicLimitInformation.LimitFlags&windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK != 0
}

// openJob creates the tree's job object, or opens it if it exists.
func openJob(token string, inheritHandle uint32) (windows.Handle, error) {
	security := windows.SecurityAttributes{InheritHandle: inheritHandle}
	security.Length = uint32(unsafe.Sizeof(security))
	return windows.CreateJobObject(&security, windows.StringToUTF16Ptr("rnws-"+token))
}

// startInNewGroup starts cmd suspended and resumes it after assigning it to a job object, so that all its children are
// in the job. A job's name exists only while a handle is open, so the tree inherits a handle and can be found after
// this process exits.
func startInNewGroup(cmd *exec.Cmd, token string) error {
	job, err := openJob(token, 1)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(job) //nolint:errcheck // a close error is not recoverable

	Detach(cmd)
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
	cmd.SysProcAttr.AdditionalInheritedHandles = []syscall.Handle{syscall.Handle(job)}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := assignToJobAndResume(job, cmd.Process.Pid); err != nil {
		return errors.Join(err, cmd.Process.Kill(), cmd.Process.Release())
	}
	return nil
}

func assignToJobAndResume(job windows.Handle, pid int) error {
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // a close error is not recoverable

	if err := windows.AssignProcessToJobObject(job, handle); err != nil {
		return err
	}
	status, _, _ := resumeProcess.Call(uintptr(handle))
	if status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func listJobMembers(token string) []int {
	job, err := openJob(token, 0)
	if err != nil {
		return nil
	}
	defer windows.CloseHandle(job) //nolint:errcheck // a close error is not recoverable

	var pidList struct {
		_, pidCount uint32
		pids        [1024]uintptr
	}
	// With more PIDs than fit, the call fails but still fills the buffer; the next scan returns the remainder.
	_ = windows.QueryInformationJobObject(job, windows.JobObjectBasicProcessIdList, uintptr(unsafe.Pointer(&pidList)), uint32(unsafe.Sizeof(pidList)), nil)
	pids := make([]int, pidList.pidCount)
	for i := range pids {
		pids[i] = int(pidList.pids[i])
	}
	return pids
}
