package process

import "rnws/internal/apierror"

// ErrProgramMissing is returned when a program is not on the PATH of an Environment.
var ErrProgramMissing = apierror.Define("PROGRAM_MISSING", "Node or the package manager is not on the caller's PATH.", "install the program that the message names, or add it to PATH")
