// Wine reports no limit flags for any job.

//go:build !wine

package locks

import (
	"crypto/rand"
	"os/exec"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"rnws/test/require"
)

// This process cannot leave the job again. The job ends without limits, so later tests are unaffected.
func TestDetachLeavesJobWhereAllowed(t *testing.T) {
	token := rand.Text()
	job, err := openJob(token, 0)
	require.NoError(t, err)
	require.NoError(t, windows.AssignProcessToJobObject(job, windows.CurrentProcess()))
	for _, limitFlags := range []uint32{windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK, 0} {
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = limitFlags
		_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		require.NoError(t, err)
		cmd := exec.Command("node", "-e", idleScript)
		Detach(cmd)
		require.NoError(t, cmd.Start())
		isInJob := slices.Contains(listJobMembers(token), cmd.Process.Pid)
		if isInJob != (limitFlags == 0) {
			t.Errorf("limit flags %#x: isInJob = %t, expected %t", limitFlags, isInJob, limitFlags == 0)
		}
		require.NoError(t, cmd.Process.Kill())
		_ = cmd.Wait() // the error reports the kill
	}
}
