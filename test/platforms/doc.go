// Package platforms checks the module's code for the operating systems on which the tests do not run.
package platforms
