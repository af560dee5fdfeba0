package links

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"shorturl/app/internal/config"
	"shorturl/kv"
)

// These apply to a kv.SharedStore, whose links other nodes change.
const (
	pollInterval = 250 * time.Millisecond
	// pollLife is how long the cache counts as current after a poll that succeeded.
	pollLife = 1500 * time.Millisecond
	// entryLife is the hard bound, should a poll ever miss a change.
	entryLife = time.Minute
)

// cache keeps hot links in memory. Once drop has returned, no resolve gives what was stored before it was called.
type cache struct {
	store  kv.LinkStore
	shelf  *shelf // nil when the cache is off
	misses prometheus.Counter

	// filling is held shared to add an entry and alone to drop some, and drops counts the latter: an entry that was
	// read from the store before a drop is not added after it.
	filling sync.RWMutex
	drops   atomic.Uint64
	// held counts the writes under way to each code, and is guarded by filling.
	held map[string]int

	shared   kv.SharedStore // nil when only this process writes
	staleFor time.Duration
	polledAt atomic.Int64
}

func newCache(store kv.Store, settings config.Storage, metrics promauto.Factory) *cache {
	c := &cache{
		store: store, held: map[string]int{}, staleFor: max(settings.StaleCache.Duration, pollLife),
		misses: metrics.NewCounter(prometheus.CounterOpts{Name: "shorturl_cache_misses_total", Help: "Look-ups of a code that went to the store."}),
	}
	c.shared, _ = store.(kv.SharedStore)
	if settings.CacheMB > 0 {
		c.shelf = newShelf(settings.CacheMB << 20)
	}
	return c
}

// resolve is kv.LinkStore.Resolve.
func (c *cache) resolve(ctx context.Context, code string, now time.Time) (*kv.Link, error) {
	var cached *entry
	if c.shelf != nil {
		if cached = c.shelf.get(code); cached != nil && c.current(cached, now) {
			return &cached.link, nil
		}
	}
	c.misses.Inc()
	drops := c.drops.Load()
	link, err := c.store.Resolve(ctx, code)
	if err != nil {
		if cached != nil && errors.Is(err, kv.ErrUnavailable) && c.sincePoll(now) < c.staleFor {
			return &cached.link, nil
		}
		return nil, err
	}
	fresh := &entry{link: link, readAt: now}
	// A link with a limit changes at each visit.
	if c.shelf != nil && link.MaxVisits == 0 && (cached != nil || c.shelf.admits(code)) {
		c.filling.RLock()
		if c.drops.Load() == drops && c.held[link.Code] == 0 {
			c.shelf.put(fresh)
		}
		c.filling.RUnlock()
	}
	return &fresh.link, nil
}

func (c *cache) current(e *entry, now time.Time) bool {
	if c.shared == nil {
		return true
	}
	since := c.sincePoll(now)
	if since >= pollLife { // the database is away
		return since < c.staleFor
	}
	return now.Sub(e.readAt) < entryLife
}

func (c *cache) sincePoll(now time.Time) time.Duration {
	return time.Duration(now.UnixNano() - c.polledAt.Load())
}

// drop forgets codes. Call it after every write that may have changed them, also one that failed.
func (c *cache) drop(codes ...string) {
	if len(codes) > 0 {
		c.invalidate(func() {
			for _, code := range codes {
				c.shelf.remove(code)
			}
		})
	}
}

// hold keeps a code out of the cache during a write. With a drop after it alone, a visitor could still get the old
// link when another caller has already seen the new one.
func (c *cache) hold(code string) (release func()) {
	c.invalidate(func() {
		c.held[code]++
		c.shelf.remove(code)
	})
	return func() {
		c.invalidate(func() {
			if c.held[code]--; c.held[code] == 0 {
				delete(c.held, code)
			}
		})
	}
}

func (c *cache) invalidate(remove func()) {
	if c.shelf != nil {
		c.filling.Lock()
		defer c.filling.Unlock()
		c.drops.Add(1)
		remove()
	}
}

// follow drops what other nodes change, until ctx ends.
func (c *cache) follow(ctx context.Context, now func() time.Time, log *slog.Logger) {
	for failing := false; c.shared != nil; {
		started := now()
		changed, complete, err := c.shared.Changes(ctx)
		if err == nil {
			c.drop(changed...)
			if !complete {
				c.invalidate(c.shelf.clear)
			}
			c.polledAt.Store(started.UnixNano())
		}
		switch {
		case err != nil && !failing && ctx.Err() == nil:
			log.Error("the database is away; only cached links redirect", "for", c.staleFor, "error", err)
		case err == nil && failing:
			log.Info("the database is back")
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
	}
}
