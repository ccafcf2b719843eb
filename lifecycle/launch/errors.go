package launch

import "rnws/internal/apierror"

// ErrDependenciesMissing is returned when a start needs packages that are not installed.
var ErrDependenciesMissing = apierror.Define("DEPENDENCIES_MISSING", "The project's packages are not installed.", "rnws up --install")
