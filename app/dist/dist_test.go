package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func unpack(t *testing.T, archive file) fs.FS {
	t.Helper()
	data := bytes.NewReader(archive.data)
	if strings.HasSuffix(archive.name, ".zip") {
		files, err := zip.NewReader(data, data.Size())
		must(t, err)
		return files
	}
	plain, err := gzip.NewReader(data)
	must(t, err)
	files := fstest.MapFS{}
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(t, err)
		content, err := io.ReadAll(entries)
		must(t, err)
		files[header.Name] = &fstest.MapFile{Data: content, Mode: header.FileInfo().Mode(), ModTime: header.ModTime}
	}
}

func TestArchivesHoldTheFilesWithTheCommitsTime(t *testing.T) {
	r := release{version: "1.2.3", time: time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)}
	files := []file{{"shorturl", 0o755, []byte("binary")}, {"docs/日本語.md", 0o644, []byte("text")}}
	for goos, extension := range map[string]string{"linux": ".tar.gz", "darwin": ".tar.gz", "windows": ".zip"} {
		archive, err := r.pack(platform{goos, "arm64"}, files)
		must(t, err)
		folder := "shorturl_1.2.3_" + goos + "_arm64"
		if archive.name != folder+extension {
			t.Errorf("got the name %s, want %s", archive.name, folder+extension)
		}
		unpacked := unpack(t, archive)
		for _, want := range files {
			data, err := fs.ReadFile(unpacked, folder+"/"+want.name)
			must(t, err)
			info, err := fs.Stat(unpacked, folder+"/"+want.name)
			must(t, err)
			if !bytes.Equal(data, want.data) || info.Mode() != want.mode || !info.ModTime().Equal(r.time) {
				t.Errorf("%s: got %q, %s", archive.name, data, fs.FormatFileInfo(info))
			}
		}
	}
}

func TestLicencesAreThoseOfLinkedCode(t *testing.T) {
	dir := t.TempDir()
	m := module{dir, []string{filepath.Join(dir, "used", "deep")}}
	must(t, os.CopyFS(dir, fstest.MapFS{"used/deep/license_check.go": {}, "unused/LICENSE": {}}))
	if _, err := m.licences(); err == nil {
		t.Error("a module with no licence was accepted")
	}
	must(t, os.CopyFS(dir, fstest.MapFS{"LICENSE.md": {}, "NOTICE": {}, "used/LICENSE_V8": {}}))
	licences, err := m.licences()
	must(t, err)
	if got, want := slices.Sorted(maps.Keys(licences)), []string{"LICENSE.md", "NOTICE", "used/LICENSE_V8"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
