// Package jsruntime attaches to the JavaScript runtimes of a project's apps and runs calls in them.
// A Manager watches one Metro and opens a Session for each runtime. An operation uses a session through a Client.
//
// Ordinary debugger requests can hang or crash an app on Hermes. The attach therefore sends
// them inside a threadGuard, and only Runtime.evaluate is sent afterwards.
package jsruntime
