package main

import (
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	const passing = `{"Action":"start","Package":"a"}
{"Action":"output","Package":"a","Test":"TestQuiet","Output":"chatter\n"}
{"Action":"pass","Package":"a","Test":"TestQuiet"}
{"Action":"output","Package":"a","Output":"ok  \ta\t0.1s\n"}
{"Action":"pass","Package":"a"}
`
	for name, c := range map[string]struct {
		events, want string
		ok           bool
	}{
		"pass":     {passing, "ok  \ta\t0.1s\n\n1 passed, 0 failed, 0 skipped\n", true},
		"no tests": {"", "FAIL", false},
		"skip": {passing + `{"Action":"output","Package":"b","Test":"T","Output":"  b_test.go:9: SKIPPED: no nginx\n"}
{"Action":"skip","Package":"b","Test":"T"}`, "\nSKIPPED: no nginx (tests: 1)\n", true},
		"failure": {passing + `{"Action":"output","Package":"b","Test":"T","Output":"got 1, want 2\n"}
{"Action":"fail","Package":"b","Test":"T"}`, "got 1, want 2\n\n1 passed, 1 failed", false},
		"build failure": {passing + `{"Action":"build-output","Output":"undefined: x\n"}
{"Action":"build-fail"}`, "undefined: x", false},
		"time limit": {passing + `{"Action":"output","Package":"b","Test":"T","Output":"panic: test timed out\n"}
{"Action":"fail","Package":"b"}`, "panic: test timed out", false},
		"go test killed": {passing + `{"Action":"start","Package":"b"}`, "UNFINISHED: b", false},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			ok := report(strings.NewReader(c.events), &out)
			if got := out.String(); ok != c.ok || !strings.Contains(got, c.want) || strings.Contains(got, "chatter") {
				t.Errorf("got %v and %q, want %v and %q", ok, got, c.ok, c.want)
			}
		})
	}
}
