// Bench builds shorturl and measures it beside its baselines, in interleaved rounds. docs/performance.md has the method.
// It needs Linux, two cores, wrk and taskset, and for some scenarios nginx and pgbench.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// The sizes that the targets name.
const (
	hotLinks   = 1000
	smallLinks = 100_000
)

type options struct {
	scenarios, dir, golink, database string
	links, hugeLinks                 int
	rounds, seconds, warmSeconds     int
	busySeconds                      int
	prepare                          bool
}

type scenario struct {
	name string
	run  func(*bench)
}

func scenarios() []scenario {
	return []scenario{
		{"hot", (*bench).hot},
		{"uniform", (*bench).uniform},
		{"small", (*bench).small},
		{"creates", (*bench).creates},
		{"mixed", (*bench).mixed},
		{"purge", (*bench).purge},
		{"backup", (*bench).backup},
		{"hooks", (*bench).hooks},
		{"script", (*bench).script},
		{"reads", (*bench).reads},
		{"postgres", (*bench).postgres},
		{"huge", (*bench).huge},
	}
}

func main() {
	log.SetFlags(0)
	var names []string
	for _, s := range scenarios() {
		names = append(names, s.name)
	}
	var o options
	flag.StringVar(&o.scenarios, "run", strings.Join(names[:len(names)-1], ","), "scenarios to run, of "+strings.Join(names, ","))
	flag.StringVar(&o.dir, "dir", "", "a folder that keeps the data sets for later runs (default: a temporary one)")
	flag.IntVar(&o.links, "links", 1_000_000, "links in the store")
	flag.IntVar(&o.hugeLinks, "huge-links", 10_000_000, "links in the store of the scenario huge")
	flag.IntVar(&o.rounds, "rounds", 9, "rounds for each server")
	flag.IntVar(&o.seconds, "seconds", 5, "length of a round")
	flag.IntVar(&o.warmSeconds, "warm", 20, "seconds of load before a server's first round")
	flag.IntVar(&o.busySeconds, "busy", 0, "seconds of load during a purge or a backup (default: until it ends)")
	flag.BoolVar(&o.prepare, "prepare", false, "only make the data sets, in -dir and -postgres")
	flag.StringVar(&o.golink, "golink", "", "loopback URL of a golink that runs on core 0 and has the links of -print-links")
	flag.StringVar(&o.database, "postgres", "", "loopback URL of a PostgreSQL database in which to make schemas named bench_*")
	printLinks := flag.Bool("print-links", false, "print the codes and targets that golink needs")
	bare := flag.String("serve-bare", "", "be the bare baseline, at this address")
	flag.Parse()

	var err error
	switch {
	case *bare != "":
		err = serveBare(*bare, o.links)
	case *printLinks:
		for n := range smallLinks {
			fmt.Printf("%s\t%s\n", codeOf(n), targetOf(n))
		}
	default:
		err = run(o, names)
	}
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(o options, known []string) error {
	chosen := strings.Split(o.scenarios, ",")
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no scenario %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	if o.links < hotLinks || o.hugeLinks < o.links || min(o.rounds, o.seconds, o.warmSeconds) < 1 {
		return fmt.Errorf("-links must be from %d to -huge-links, and -rounds, -seconds and -warm at least 1", hotLinks)
	}
	for _, tool := range []string{"wrk", "taskset"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("install %s first: %w", tool, err)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{options: o, ctx: ctx}
	if b.dir == "" {
		b.dir = filepath.Join(os.TempDir(), fmt.Sprint("shorturl-bench-", os.Getpid()))
		defer os.RemoveAll(b.dir)
	}
	if err := b.attempt((*bench).build); err != nil {
		return err
	}
	if o.prepare {
		return b.attempt((*bench).prepareDatasets)
	}
	var failures []error
	for _, s := range scenarios() {
		if slices.Contains(chosen, s.name) && ctx.Err() == nil {
			fmt.Printf("\n%s\n", s.name)
			if err := b.attempt(s.run); err != nil {
				fmt.Println("  FAILED:", err)
				failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
			}
		}
	}
	if b.missed > 0 {
		failures = append(failures, fmt.Errorf("targets missed: %d", b.missed))
	}
	return errors.Join(failures...)
}

// bench is to a scenario what testing.T is to a test: it ends the scenario at an error, and cleans up after it.
type bench struct {
	options
	ctx      context.Context
	cleanups []func()
	missed   int
}

type abort struct{ error }

func (b *bench) attempt(fn func(*bench)) (err error) {
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		b.cleanups = nil
		switch cause := recover().(type) {
		case nil:
		case abort:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	fn(b)
	return nil
}

func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func failf(format string, args ...any) { check(fmt.Errorf(format, args...)) }

func (b *bench) cleanup(fn func()) { b.cleanups = append(b.cleanups, fn) }

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// folder makes one that lasts for the scenario.
func (b *bench) folder() string {
	dir := must(os.MkdirTemp(b.dir, "run"))
	b.cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (b *bench) build() {
	b.dir = must(filepath.Abs(b.dir))
	check(os.MkdirAll(b.dir, 0o755))
	for name, pkg := range map[string]string{"shorturl": "shorturl", "measure": "shorturl/kv/bolt/internal/measure"} {
		build := exec.CommandContext(b.ctx, "go", "build", "-trimpath", "-o", b.path(name), pkg)
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		output(build)
	}
	check(os.WriteFile(b.path("load.lua"), loadScript, 0o600))
}
