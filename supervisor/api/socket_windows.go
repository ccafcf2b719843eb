package api

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

func getFallbackSocketDir() string { return filepath.Join(os.TempDir(), "rnws") }

// restrictToCurrentUser grants access to dir and its contents only to the current user and SYSTEM.
func restrictToCurrentUser(dir string) error {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	sddl := "D:PAI(A;OICI;FA;;;SY)(A;OICI;FA;;;" + user.User.Sid.String() + ")"
	expectedDescriptor, err := windows.SecurityDescriptorFromString(sddl)
	if err != nil {
		return err
	}
	// Setting the DACL walks the entire tree, including caches, so skip it if the DACL is already correct.
	currentDescriptor, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil || currentDescriptor.String() == expectedDescriptor.String() {
		return err
	}
	dacl, _, err := expectedDescriptor.DACL()
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, dacl, nil)
}
