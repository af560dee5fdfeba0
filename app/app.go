// Package app is the whole of shorturl, behind one function.
package app

import (
	"context"
	"io"
	"os"
	"time"

	"shorturl/app/internal/cli"
	"shorturl/scripting"
)

// Run runs the command that args name, until it is done or ctx ends, and returns the exit status: 0 done, 1 failed,
// 2 wrong usage. Scripts run in further processes of the same executable, whose main must call Run too.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if status, wasWorker := scripting.ServeIfWorker(); wasWorker {
		return status
	}
	return cli.Run(ctx, args, cli.Process{Stdin: stdin, Stdout: stdout, Stderr: stderr, Environ: os.Environ(), Now: time.Now})
}
