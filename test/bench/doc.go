// Package bench measures rnws against other tools, for `make bench`. It is a set of Go tests with the tag bench, so
// that it can use the test harness. An incorrect response fails a row; a missed target is only reported in the table.
//
// Each row is a file that registers a function with registerRow or registerPeerRow, measures with measureMedians, and
// prints with reportComparison.
package bench
