package ports

import "rnws/internal/apierror"

// ErrPortInUse is returned when a port cannot be reserved or bound.
var ErrPortInUse = apierror.Define("PORT_IN_USE", "The requested port is in use by another process or reserved by another project.", "stop the process that uses the port, or let rnws up select a free one")
