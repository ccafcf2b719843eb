// Package install tests the npm packages outside the checkout, with each package manager. Its tests have the tag long,
// and need the npm registry for the package managers themselves.
package install
