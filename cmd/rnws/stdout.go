package main

import (
	"io"
	"sync/atomic"

	"rnws/internal/apierror"
)

// ErrOutputFailed means that the command's output is incomplete.
var ErrOutputFailed = apierror.Define("OUTPUT_FAILED", "The result could not be written to stdout, for example because the disk is full. The command may have taken effect.", "redirect the output to a file that can be written")

// checkedWriter stores the first error of writer, so that the command can fail although its print calls ignore errors.
type checkedWriter struct {
	writer     io.Writer
	onFailure  func() // optional
	firstError atomic.Pointer[error]
}

func (w *checkedWriter) Write(data []byte) (int, error) {
	byteCount, err := w.writer.Write(data)
	if err != nil && w.firstError.CompareAndSwap(nil, &err) && w.onFailure != nil {
		w.onFailure()
	}
	return byteCount, err
}

// Err returns the error of the first write that failed, or nil.
func (w *checkedWriter) Err() error {
	if err := w.firstError.Load(); err != nil {
		return *err
	}
	return nil
}
