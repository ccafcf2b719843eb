// Package libraries runs rnws on the released versions of the libraries that it recognizes: Expo's default template for
// each SDK from 54 to the newest, and each major version of React Navigation from 6.
//
//	go test -tags='tools long' -timeout=90m -v ./test/libraries
//	go test -tags='tools long' -timeout=30m -v ./test/libraries -run=TestExpoTemplate/57/phone
//
// TestTour installs rnws as the README says, and runs docs/getting-started.md on that template. With -update, it writes
// the actual output to that page.
//
//	go test -tags='tools long' -timeout=30m ./test/libraries -run=TestTour -update
//
// It needs Linux, the npm registry, adb, Chromium, ip, and permission to create namespaces with unshare. Apps are
// installed first, and then run in a network namespace that has only loopback.
package libraries
