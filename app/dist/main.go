// Command dist builds the release archives and their checksums. Run it from the repository's
// root, as "make dist" does. The same commit and Go version always give the same bytes.
package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

var validVersion = regexp.MustCompile(`^\w[\w.+-]*$`)

func main() {
	version := flag.String("version", "", "the release's `name` (default: from git describe)")
	out := flag.String("out", "dist", "the `folder` to write to")
	platforms := flag.String("platforms", allPlatforms, "a `list` of os/arch")
	flag.Parse()

	ctx := context.Background()
	r, err := describe(ctx, ".", *version)
	if err == nil {
		err = r.publish(ctx, *out, strings.Split(*platforms, ","))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

// release is everything that the archives' bytes depend on, besides the source and the compiler.
type release struct {
	root    string // of the repository
	version string
	commit  string
	time    time.Time // of every file in the archives
}

// describe reads the release's facts from git. An empty version means the nearest tag.
func describe(ctx context.Context, root, version string) (release, error) {
	r := release{root: root}
	head, err := r.run(ctx, nil, "git", "log", "-1", "--no-show-signature", "--format=%H %ct")
	if err != nil {
		return r, fmt.Errorf("a release is built from a git clone: %w", err)
	}
	commit, committed, _ := strings.Cut(head, " ")
	seconds, err := strconv.ParseInt(committed, 10, 64)
	if err != nil {
		return r, fmt.Errorf("read the commit's time: %w", err)
	}
	r.commit, r.time = commit[:12], time.Unix(seconds, 0).UTC()

	changes, err := r.run(ctx, nil, "git", "status", "--porcelain")
	if err != nil {
		return r, err
	}
	if changes != "" {
		r.commit += "-dirty"
	}
	tag, _ := r.run(ctx, nil, "git", "describe", "--tags", "--abbrev=12") // fails when there is no tag
	r.version = strings.TrimPrefix(cmp.Or(version, tag, "0.0.0-"+r.commit), "v")
	if !validVersion.MatchString(r.version) {
		return r, fmt.Errorf("the version %q is not like 1.2.3 or 1.2.3-rc.1", r.version)
	}
	return r, nil
}

// publish writes an archive for each platform into out, and SHA256SUMS for those archives.
func (r release) publish(ctx context.Context, out string, platforms []string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, name := range platforms {
		goos, goarch, _ := strings.Cut(name, "/")
		p := platform{goos, goarch}
		files, err := r.contents(ctx, p)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		archive, err := r.pack(p, files)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := os.WriteFile(filepath.Join(out, archive.name), archive.data, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive.data), archive.name)
		fmt.Printf("%s: %.1f MB, of a %.1f MB binary\n", archive.name, archive.megabytes(), files[0].megabytes())
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o644)
}

// run returns the trimmed output of a command that is run in the repository with env added.
func (r release) run(ctx context.Context, env []string, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.root, append(os.Environ(), env...), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, args[0], err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}
