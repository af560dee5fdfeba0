package transfer

import (
	"context"
	"hash/maphash"
	"time"
)

// sharedExpiries has the expiry of each link that rows with no code share: the latest that any of them asks for, as
// for duplicates anywhere. An import changes no link once it is made, so that must be known before the first such row.
type sharedExpiries struct {
	seed   maphash.Seed
	latest map[uint64]time.Time // by site and URL, from the first row that names an expiry
}

func (s *Source) sharedExpiries(ctx context.Context) (sharedExpiries, error) {
	shared := sharedExpiries{seed: maphash.MakeSeed(), latest: map[uint64]time.Time{}}
	if !s.file.HasExpiries {
		return shared, nil
	}
	err := s.entries(func(e entry) error {
		if key, ok := shared.key(&e); ok {
			asked := *e.links[0].ExpiresAt
			if latest, found := shared.latest[key]; found && outlives(asked, latest) || !found && !asked.IsZero() {
				shared.latest[key] = asked
			}
		}
		return ctx.Err()
	})
	return shared, err
}

// apply gives a row the expiry of the link that it shares, unless its own is later.
func (s sharedExpiries) apply(e *entry) {
	if key, ok := s.key(e); ok {
		if latest, found := s.latest[key]; found && outlives(latest, *e.links[0].ExpiresAt) {
			e.links[0].ExpiresAt = &latest
		}
	}
}

// key reports false for a row that shares no link.
func (s sharedExpiries) key(e *entry) (uint64, bool) {
	if e.code != "" || len(e.links) == 0 {
		return 0, false
	}
	type target struct {
		siteID int64
		url    string
	}
	return maphash.Comparable(s.seed, target{*e.links[0].SiteID, *e.links[0].URL}), true
}

// outlives compares expiries, of which the zero time is the latest.
func outlives(a, b time.Time) bool { return !b.IsZero() && (a.IsZero() || a.After(b)) }
