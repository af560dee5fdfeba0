// Command report turns the output of "go test -json" into a short account: a line for each
// package, the output of what failed, and, last and loudest, what was skipped because this
// machine lacks a program. Plain "go test" hides skips, so a green run could have proved little.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

func main() {
	if !report(os.Stdin, os.Stdout) {
		os.Exit(1)
	}
}

// event is the part of a test2json record that matters here.
type event struct {
	Action, Package, Test, Output string
}

type testID struct{ pkg, name string }

type tally struct {
	out     io.Writer
	held    map[testID]string // output of the tests still running
	tests   map[string]int    // by outcome
	skipped map[string]int    // tests by SKIPPED message
	broken  bool              // a package failed, perhaps with no failing test
}

// report reads events from in and tells whether some tests passed and nothing failed.
func report(in io.Reader, out io.Writer) bool {
	t := tally{out: out, held: map[testID]string{}, tests: map[string]int{}, skipped: map[string]int{}}
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadBytes('\n')
		var e event
		if json.Unmarshal(line, &e) == nil {
			t.add(e)
		} else {
			fmt.Fprintf(out, "%s", line)
		}
		if err != nil {
			return t.finish()
		}
	}
}

func (t *tally) add(e event) {
	id := testID{e.Package, e.Test}
	switch e.Action {
	case "build-output":
		fmt.Fprint(t.out, e.Output)
	case "build-fail":
		t.broken = true
	case "start":
		t.held[id] = ""
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") && e.Output != "PASS\n" {
			t.held[id] += e.Output
		}
	case "pass", "fail", "skip":
		t.end(id, e.Action)
	}
}

func (t *tally) end(id testID, outcome string) {
	output := t.held[id]
	delete(t.held, id)
	if _, rest, found := strings.Cut(output, "SKIPPED:"); found && outcome != "fail" {
		reason, _, _ := strings.Cut(rest, "\n")
		t.skipped[reason]++
	}
	if id.name != "" {
		t.tests[outcome]++
	}
	if outcome == "fail" {
		t.broken = true
	}
	if outcome == "fail" || outcome == "pass" && id.name == "" {
		fmt.Fprint(t.out, output)
	}
}

func (t *tally) finish() bool {
	// A test that was cut short by a panic or the time limit has no outcome, and holds the trace.
	for id, output := range t.held {
		if t.broken || id.name == "" {
			fmt.Fprintf(t.out, "--- UNFINISHED: %s %s\n%s", id.pkg, id.name, output)
			t.broken = true
		}
	}
	if len(t.skipped) > 0 {
		rule := strings.Repeat("!", 72)
		fmt.Fprintf(t.out, "\n%s\n", rule)
		for _, reason := range slices.Sorted(maps.Keys(t.skipped)) {
			fmt.Fprintf(t.out, "SKIPPED:%s (tests: %d)\n", reason, t.skipped[reason])
		}
		fmt.Fprintf(t.out, "%s\n", rule)
	}
	fmt.Fprintf(t.out, "\n%d passed, %d failed, %d skipped\n", t.tests["pass"], t.tests["fail"], t.tests["skip"])
	ok := !t.broken && t.tests["pass"] > 0
	if !ok {
		fmt.Fprintln(t.out, "FAIL")
	}
	return ok
}
