package bolt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"shorturl/kv"
)

func commits(t *testing.T, s *Store) (id int) {
	t.Helper()
	must(t, s.read(t.Context(), func(t *txn) error {
		id = t.tx.ID()
		return nil
	}))
	return id
}

func TestQueuedJobsShareACommitAndFailAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shorturl.db")
	synctest.Test(t, func(t *testing.T) {
		s := open(t, path)
		errLate := errors.New("failed after writing")
		cancelled, cancel := context.WithCancel(t.Context())
		release := make(chan struct{})
		put := func(key string, then func() error) func(*txn) error {
			return func(t *txn) error {
				t.put(documentsBucket, []byte(key), []byte("1"))
				return then()
			}
		}
		succeed := func() error { return nil }
		jobs := []struct {
			key  string
			ctx  context.Context
			then func() error
			want error
		}{
			{"first", t.Context(), func() error { <-release; return nil }, nil},
			{"fails", t.Context(), func() error { return errLate }, errLate},
			{"middle", t.Context(), succeed, nil},
			{"panics", t.Context(), func() error { panic("bad page") }, kv.ErrDamaged},
			{"cancelled", cancelled, succeed, context.Canceled},
			{"last", t.Context(), succeed, nil},
		}
		before := commits(t, s)
		errs := make([]error, len(jobs))
		for i, j := range jobs {
			go func() { errs[i] = s.write(j.ctx, put(j.key, j.then)) }()
			synctest.Wait()
		}
		cancel()
		close(release)
		synctest.Wait()

		assertEqual(t, "commits", commits(t, s)-before, 1)
		must(t, s.read(t.Context(), func(raw *txn) error {
			for i, j := range jobs {
				if stored := raw.get(documentsBucket, []byte(j.key)) != nil; !errors.Is(errs[i], j.want) || stored != (j.want == nil) {
					t.Errorf("%s: error %v, stored %v", j.key, errs[i], stored)
				}
			}
			return nil
		}))
	})
}

func TestCommitsAreSpacedOnlyOnABusySingleCore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, c := range []struct {
		cores, visits int
		after, want   time.Duration
	}{
		{1, 10_000, 0, 2 * maxGap},
		{1, 1000, 0, 2 * 1000 * gapPerVisit},
		{1, 10, 0, 0},
		{1, 10_000, trafficMemory, 0},
		{2, 10_000, 0, 0},
	} {
		runtime.GOMAXPROCS(c.cores)
		path := filepath.Join(t.TempDir(), "shorturl.db")
		synctest.Test(t, func(t *testing.T) {
			s := open(t, path)
			must(t, s.AddVisits(t.Context(), newVisitor().batch(c.visits, 1)))
			time.Sleep(c.after)
			start := time.Now()
			fill(t, s, 1, 1)
			fill(t, s, 2, 1)
			assertEqual(t, fmt.Sprintf("the wait of two creates for %+v", c), time.Since(start), c.want)
		})
	}
}

func TestNoChangeMeansNoCommit(t *testing.T) {
	s := newStore(t)
	fill(t, s, 1, 3)
	batch := newVisitor().batch(5, 3)
	must(t, s.AddVisits(t.Context(), batch))
	before := commits(t, s)

	fill(t, s, 1, 3)
	must(t, s.AddVisits(t.Context(), batch))
	_, purgeErr := s.Purge(t.Context(), origin(), 10)
	_, trimErr := s.TrimAudit(t.Context(), origin().Time, 0)
	_, updateErr := s.Update(t.Context(), codeOf(1), origin(), 0, func(*kv.Link) error { return nil })
	must(t, errors.Join(purgeErr, trimErr, updateErr))
	assertEqual(t, "commits", commits(t, s), before)
}
