//go:build !linux

package confine

import "os"

// Executable returns the path of this program.
func Executable() (string, error) { return os.Executable() }

// Self does nothing: macOS does not enforce RLIMIT_DATA on mapped memory, and
// on Windows the parent sets the limit.
func Self(int64) error { return nil }
