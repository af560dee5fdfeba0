//go:build !unix

package pleasanter

// copyOwner has nothing to do where a new file inherits its folder's access rules.
func copyOwner(_, _ string) {}
