// Package soak runs 8 MCP clients against 10 projects and 4 phones while it kills random processes, suspends and
// wakes projects, and fills the disk. After each round of faults it checks rnws's invariants.
//
//	go test -tags=tools ./test/soak                    # a few faults
//	go test -tags='tools long' -timeout=90m ./test/soak # 1,000
//	go test -tags=tools -v ./test/soak -faults=200 -seed=7
//
// The seed determines the order of the faults and each client's random choices, but not their timing.
// It needs Linux, adb, and permission to create namespaces with unshare.
package soak
