package prepare

import (
	"errors"
	"os"
)

func cloneFile(_, _ *os.File) error { return errors.ErrUnsupported }

func cloneTree(_, _ string) bool { return false }
