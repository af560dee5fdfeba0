// Package assets holds the files that are built into the binary.
package assets

import (
	"embed"
	"io/fs"
)

//go:embed */* openapi.json
var files embed.FS

// Files returns the assets, under the paths that they have in this folder.
func Files() fs.FS { return files }
