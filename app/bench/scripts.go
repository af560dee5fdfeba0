package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"shorturl/kv"
)

const (
	hookSettings = "[[script]]\nfile = \"hook.js\"\non = \"before_redirect\"\nsites = [%s]\n"
	hookSource   = `if (context.Language === 'ja') context.Redirect(model.Url + '&lang=ja');`
	bulkSource   = `for (var i = 0; i < %d; i++) shortenedUrls.Create({ url: 'https://www.example.com/script/' + i });`
)

func (b *bench) hooks() {
	hooked := func(sites string) *shorturl {
		s := b.install(fmt.Sprintf(hookSettings, sites))
		s.write("hook.js", hookSource)
		return b.launch(b.fill(s, smallLinks, ""))
	}
	without, elsewhere, matching := b.serve(smallLinks), hooked("7"), hooked("")
	l := b.visits(hotLinks, smallLinks)
	plain := b.under("no hook", without.server, l)
	unmatched, matched := b.under("another site's hook", elsewhere.server, l), b.under("a hook on each visit", matching.server, l)
	b.race(plain, unmatched, matched)
	b.atLeast("rate, another site's hook / none", 0.95, unmatched.ratios(plain, redirects)...)
	b.atLeast("rate, a hook on each visit / none", 0.2, matched.ratios(plain, redirects)...)
	b.settle(without, elsewhere, matching)
}

// script watches the command, which has the store, together with its worker.
func (b *bench) script() {
	s, links := b.install(""), b.links/10
	s.write("bulk.js", fmt.Sprintf(bulkSource, links))
	start, command := time.Now(), b.start(b.command(s, "script", "run", filepath.Join(s.dir, "bulk.js")))
	memory := b.watchMemory(command)
	command.wait()
	samples := memory()
	report("links a second, each its own commit", "", float64(links)/time.Since(start).Seconds())
	report("peak anonymous memory, MB", "", slices.Max(samples))
	quarter := len(samples)/4 + 1
	b.atMost("peak memory, whole run / first quarter", 1.25, slices.Max(samples)/slices.Max(samples[:quarter]))
	s.open(func(store kv.Store) {
		if stored, _ := b.tally(store); stored != int64(links) {
			failf("the script stored %d links of %d", stored, links)
		}
	})
}
