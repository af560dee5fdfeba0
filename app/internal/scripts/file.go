package scripts

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"shorturl/app/internal/config"
	"shorturl/scripting"
)

// Read reads a script's text, and no more of an oversized one than Compile needs to refuse it.
func Read(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, scripting.MaxSource+1)) }

// ReadFile is Read for a file. Its error starts with shownPath.
func ReadFile(path, shownPath string) (text []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = Read(file)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("%s: cannot read the script: %w", shownPath, failure.Err)
	}
	return text, err
}

// ShownPath returns a script's path as errors give it: from the folder of the settings, if it lies there.
func ShownPath(cfg *config.Config, path string) string {
	dir, err := filepath.Abs(filepath.Dir(cfg.File))
	if err != nil {
		return path
	}
	if short, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}
