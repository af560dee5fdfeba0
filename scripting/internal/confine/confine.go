// Package confine holds what each operating system can do to contain a worker.
//
// The parent calls Executable and Child; the worker calls Self and Orphaned.
package confine
