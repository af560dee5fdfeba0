package bolt

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	tempInfix = ".partial-"
	// abandonedAfter is the age at which a temporary file is taken to be left by a process that was killed.
	abandonedAfter = 24 * time.Hour
)

// tempFile is a file that is being made beside its destination, and that only its owner can read.
type tempFile struct{ *os.File }

func newTempFile(destination string) (tempFile, error) {
	removeTempFiles(destination, abandonedAfter)
	file, err := os.CreateTemp(filepath.Dir(destination), "."+filepath.Base(destination)+tempInfix)
	return tempFile{file}, err
}

// removeTempFiles does its best to remove a destination's temporary files of at least the given age.
func removeTempFiles(destination string, age time.Duration) {
	folder := filepath.Dir(destination)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "."+filepath.Base(destination)+tempInfix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) >= age {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// moveTo makes the file durable under its final name.
func (f tempFile) moveTo(destination string) error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), destination); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(destination))
}

// replace is moveTo for a store's own file. It keeps the owner and the mode, so that a server that is not run by root
// can still open a file that root has restored or compacted.
func (f tempFile) replace(path string) error {
	if old, err := os.Stat(path); err == nil {
		_ = f.Chmod(old.Mode().Perm()) // not every file system has modes
		copyOwner(f.File, old)
	} else if folder, err := os.Stat(filepath.Dir(path)); err == nil {
		copyOwner(f.File, folder)
	}
	return f.moveTo(path)
}

// discard removes the file, unless it has been moved.
func (f tempFile) discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
