//go:build !unix

package bolt

import "os"

// copyOwner has nothing to do where a new file inherits its folder's permissions.
func copyOwner(*os.File, os.FileInfo) {}
