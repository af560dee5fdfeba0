//go:build !windows

package confine

import "os"

// Child does nothing: on Unix a worker confines itself.
func Child(*os.Process, int64) (release func(), err error) { return func() {}, nil }

// Orphaned reports whether the parent with the given id has gone. Linux's
// parent-death signal would not do: it fires when the parent's thread ends.
func Orphaned(parent int) bool { return os.Getppid() != parent }
