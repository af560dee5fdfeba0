//go:build unix

package bolt

import (
	"os"
	"syscall"
)

// copyOwner gives file the owner of another, if this process may.
func copyOwner(file *os.File, from os.FileInfo) {
	if stat, ok := from.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
