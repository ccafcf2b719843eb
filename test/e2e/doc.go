// Package e2e tests the rnws binary end to end, with real Metro servers, real bundles and the simulated phone.
//
// Starting an app is slow, so the subtests of a test share one. Each subtest binds the shared handles to its own
// *testing.T with ForTest, creates the state that it needs, and undoes its changes with t.Cleanup, so that it also
// passes alone. Steps that depend on each other belong in one test or subtest.
package e2e
