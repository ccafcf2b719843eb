// Package upgrade tests that the current binary opens the data that a released version has stored.
//
// testdata/version1.zip was written by commit cc82498, running demo-expo on the simulated phone:
//
//	home/     the state directory, without temporary files and source maps
//	shop/     the project's .rnws directory
//	replies/  the JSON that cc82498 printed for the stored data
//
// Never regenerate it with a later version. A new format version gets its own archive.
package upgrade
