package bolt

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shorturl/kv"
	"shorturl/kv/internal/rules"
)

func backlogOf(t testing.TB, s *Store) (progress backlogState, lastLink uint64) {
	t.Helper()
	must(t, s.read(t.Context(), func(t *txn) error {
		progress, lastLink = t.state().backlog, t.state().lastLink
		return nil
	}))
	return progress, lastLink
}

// createAndRollBack fails as a commit does on a full disk: after the links were made.
func createAndRollBack(t *testing.T, s *Store, requests []kv.NewLink) {
	t.Helper()
	errFull := errors.New("no room")
	err := s.write(t.Context(), func(raw *txn) error {
		for i := range requests {
			if _, err := rules.Create(raw, &requests[i]); err != nil {
				return err
			}
		}
		return errFull
	})
	if !errors.Is(err, errFull) {
		t.Fatal(err)
	}
}

func TestLinksReadTheSameAtEveryStageOfASweep(t *testing.T) {
	const urls = 1500
	s := newStore(t)
	random := rand.New(rand.NewPCG(5, 6))
	// By the number of a code: the number of its URL, or what a look-up must say instead.
	live, absent := map[int]int{}, map[int]error{}
	// By the number of a URL: that of the code which a repeat gets.
	reusable := map[int]int{}
	codes, midSweep := 0, 0
	request := func(url int) kv.NewLink {
		codes++
		r := newLinks(codes, 1)[0]
		r.Link.URL, absent[codes] = urlOf(url), kv.ErrNotFound
		return r
	}
	create := func(url int) {
		created, err := s.Create(t.Context(), []kv.NewLink{request(url)})
		must(t, err)
		if reusable[url] == 0 {
			reusable[url], live[codes] = codes, url
		}
		assertEqual(t, "the code for "+urlOf(url), created[0].Link.Code, codeOf(reusable[url]))
	}
	assertResolves := func(n int) {
		link, err := s.Resolve(t.Context(), codeOf(n))
		if url, ok := live[n]; ok && (err != nil || link.URL != urlOf(url)) || !ok && !errors.Is(err, absent[n]) {
			t.Fatalf("code %d of %d gave %q, %v", n, codes, link.URL, err)
		}
	}
	fill(t, s, 1, 1000)
	for codes < 1000 {
		codes++
		live[codes], reusable[codes] = codes, codes
	}

	for range 400 {
		recent := codes - random.IntN(40)
		url, isLive := live[recent]
		switch choice := random.IntN(20); {
		case choice == 0: // as after a crash
			s = open(t, writeFile(t, usedBytes(t, s.file.path)))
		case choice == 1:
			createAndRollBack(t, s, []kv.NewLink{request(1 + random.IntN(urls)), request(urls + 1)})
		case choice < 4 && isLive:
			retire(t, s, recent)
			delete(live, recent)
			absent[recent] = kv.ErrRetired
			if reusable[url] == recent {
				delete(reusable, url)
			}
			create(url)
		case choice < 6 && isLive:
			_, err := s.Update(t.Context(), codeOf(recent), origin(), 0, func(link *kv.Link) error {
				link.URL, link.Reusable = urlOf(0), false
				return nil
			})
			must(t, err)
			if live[recent] = 0; reusable[url] == recent {
				delete(reusable, url)
			}
			create(url)
		case choice < 8 && isLive:
			create(url)
		default:
			create(1000 + random.IntN(urls-1000))
		}
		for n := codes - 50; n <= codes; n++ {
			assertResolves(n)
		}
		if progress, _ := backlogOf(t, s); progress.done < progress.sealed {
			if midSweep++; midSweep%10 == 0 {
				assertEqual(t, "links", assertSound(t, s).Links, int64(len(live)))
			}
		}
	}
	if midSweep < 50 {
		t.Fatalf("only %d steps met a sweep under way", midSweep)
	}
}

func TestASnapshotKeepsItsLinksWhileSweepsPass(t *testing.T) {
	s := newStore(t)
	fill(t, s, 1, 100)
	must(t, s.read(t.Context(), func(old *txn) error {
		for first := 101; first < 500; first += 50 {
			fill(t, s, first, 50)
		}
		if progress, _ := backlogOf(t, s); old.state().backlog.done != 0 || progress.done <= 100 {
			t.Fatalf("the sweeps went from %+v to %+v", old.state().backlog, progress)
		}
		for n := 1; n < 500; n++ {
			if err := old.resolve(codeOf(n), new(kv.Link)); (err == nil) != (n <= 100) {
				t.Errorf("code %d gave %v", n, err)
			}
		}
		return nil
	}))
}

func TestBacklogIsBounded(t *testing.T) {
	const start = 2000
	for name, step := range map[string]func(t *testing.T, s *Store, n int) *Store{
		"one process": func(t *testing.T, s *Store, n int) *Store {
			fill(t, s, n, 1)
			return s
		},
		"a process for each link": func(t *testing.T, s *Store, n int) *Store {
			fill(t, s, n, 1)
			must(t, s.Close())
			return open(t, s.file.path)
		},
		"every commit fails": func(t *testing.T, s *Store, n int) *Store {
			createAndRollBack(t, s, newLinks(n, 1))
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, filepath.Join(t.TempDir(), "shorturl.db"))
			for n := 1; n < start; n += 20 {
				fill(t, s, n, 20)
			}
			for n := start + 1; n <= start+200; n++ {
				s = step(t, s, n)
				progress, last := backlogOf(t, s)
				most := 2 * (last/backlogShare + 20)
				if entries := uint64(len(s.file.backlog.Load().ids)); last-progress.done > most || entries > 2*most {
					t.Fatalf("of %d links, those after %d wait, with %d entries", last, progress.done, entries)
				}
			}
		})
	}
}

func TestBacklogIsBoundedWhateverOneCallCreates(t *testing.T) {
	const before, large, after = 100, maxWaiting + 100, 100
	s := newStore(t)
	fill(t, s, 1, before)
	_, err := s.Create(t.Context(), newLinks(before+1, large))
	must(t, err)
	if progress, last := backlogOf(t, s); last-progress.done > maxWaiting {
		t.Errorf("of %d links, those after %d wait", last, progress.done)
	}
	// A sweep that has ended stays in memory until the next call.
	if entries := len(s.file.backlog.Load().ids); entries > 2*(before+maxWaiting) {
		t.Errorf("%d entries are in memory", entries)
	}
	fill(t, s, before+large+1, after)
	assertEqual(t, "entries that wait after the next call", len(s.file.backlog.Load().ids), 2*after)
	assertEqual(t, "links", assertSound(t, s).Links, int64(before+large+after))
}

// Its code is known from its record alone, so no code may be called unknown or be given away.
func TestADamagedWaitingLinkIsNotTakenForAbsent(t *testing.T) {
	_, closed := sampleFiles(t)
	path := writeFile(t, edited(t, closed, func(raw *txn) {
		must(t, raw.bucket(linksBucket).Put(keyOf(sampleLinks), []byte("garbage")))
	}))
	s := open(t, path)
	for _, n := range []int{2, sampleLinks - 1} {
		_, err := s.Resolve(t.Context(), codeOf(n))
		must(t, err)
	}
	_, err := s.Resolve(t.Context(), codeOf(sampleLinks))
	assertClearError(t, err, kv.ErrDamaged, path)
	_, err = s.Create(t.Context(), newLinks(sampleLinks, 1))
	assertClearError(t, err, kv.ErrDamaged, path)
}

func TestCheckFindsEntriesThatASweepPassedOver(t *testing.T) {
	_, closed := sampleFiles(t)
	report, err := Verify(t.Context(), writeFile(t, edited(t, closed, func(raw *txn) {
		raw.state().backlog.done = raw.state().backlog.sealed
	})))
	must(t, err)
	if !slices.ContainsFunc(report.Faults, func(fault string) bool { return strings.Contains(fault, "missing from the index") }) {
		t.Errorf("the faults are %q", report.Faults)
	}
}
