package postgres

import (
	"context"
	"errors"

	"shorturl/kv"
	"shorturl/kv/internal/rules"
)

const (
	// maxLinksPerBatch is the size at which a transaction takes no further calls.
	maxLinksPerBatch = 1000
	// createBatches lets the database store one batch while the node prepares or answers another.
	createBatches = 2
)

// write is one call's change to links. A node makes one transaction of the writes that have queued, so that they do not
// conflict, and share each round trip and commit.
type write struct {
	needs needs
	links int
	// apply runs the rules. It may run more than once, and the last run counts.
	apply   func(*ledger) error
	refusal error
}

func (w *write) size() int { return max(w.links, 1) }

// do waits for its turn no longer than a request may, but then for the outcome, since apply writes to the caller's
// variables.
func do(ctx context.Context, queue *batcher[*write], w *write) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	done, err := queue.submit(ctx, w)
	if err != nil {
		return err
	}
	if err := <-done; err != nil {
		return err
	}
	return w.refusal
}

func (s *Store) writeAll(writes []*write) error {
	var all needs
	for _, w := range writes {
		all.codes, all.keys = append(all.codes, w.needs.codes...), append(all.keys, w.needs.keys...)
		all.scopes, all.ids = append(all.scopes, w.needs.scopes...), all.ids+w.needs.ids
	}
	return s.transact(context.Background(), requestTimeout, func(db session) error {
		l := newLedger(db)
		if err := l.fetch(all); err != nil {
			return err
		}
		for _, w := range writes {
			err := w.apply(l)
			refusal, refused := errors.AsType[rules.Refusal](err)
			if err != nil && !refused {
				return err
			}
			w.refusal = refusal.Err
		}
		if err := fillTotals(db, l.lackTotals); err != nil {
			return err
		}
		return l.flush()
	})
}

// Create implements kv.LinkStore.
func (s *Store) Create(ctx context.Context, requests []kv.NewLink) ([]kv.Created, error) {
	results := make([]kv.Created, len(requests))
	err := do(ctx, s.creator, &write{needs: needsOf(requests), links: len(requests), apply: func(l *ledger) (err error) {
		for i := range requests {
			if results[i], err = rules.Create(l, &requests[i]); err != nil {
				return err
			}
			switch results[i].Outcome {
			case kv.OutcomeNew:
				for _, scope := range rules.ScopesOf(&results[i].Link) {
					l.holdToCap(scope, capOf(&requests[i], scope))
				}
			case kv.OutcomeReused:
				l.lackTotals = append(l.lackTotals, &results[i].Link)
			}
		}
		return nil
	}})
	if err != nil {
		return nil, err
	}
	return results, nil
}

func needsOf(requests []kv.NewLink) needs {
	n := needs{ids: len(requests)}
	for i := range requests {
		request := &requests[i]
		// A first candidate is nearly always free, and the ledger reads the others if it is not.
		first := *request
		first.Candidates = request.Candidates[:min(1, len(request.Candidates))]
		n.codes = append(n.codes, rules.CodesRead(&first)...)
		if key, ok := keyOf(&request.Link); ok {
			n.keys = append(n.keys, key)
		}
		for _, scope := range rules.ScopesOf(&request.Link) {
			if capOf(request, scope) > 0 {
				n.scopes = append(n.scopes, scope)
			}
		}
	}
	return n
}

func capOf(request *kv.NewLink, scope kv.Scope) int64 {
	if scope.SiteID == 0 {
		return request.MaxPerTenant
	}
	return request.MaxPerSite
}

func (s *Store) writeCode(ctx context.Context, code string, apply func(*ledger) error) error {
	return do(ctx, s.writer, &write{needs: needs{codes: []string{code}}, apply: apply})
}

// Update implements kv.LinkStore.
func (s *Store) Update(ctx context.Context, code string, by kv.Origin, maxPerSite int64, edit func(*kv.Link) error) (link kv.Link, err error) {
	err = s.writeCode(ctx, code, func(l *ledger) (err error) {
		old := l.entries[code].link
		if link, err = rules.Update(l, code, by, maxPerSite, edit); err != nil {
			return err
		}
		if link.SiteID != old.SiteID && link.SiteID != 0 {
			l.holdToCap(kv.Scope{TenantID: link.TenantID, SiteID: link.SiteID}, maxPerSite)
		}
		l.lackTotals = append(l.lackTotals, &link)
		return nil
	})
	return link, err
}

// Retire implements kv.LinkStore.
func (s *Store) Retire(ctx context.Context, code string, action kv.Action, by kv.Origin, allow func(kv.Link) error) (link kv.Link, err error) {
	err = s.writeCode(ctx, code, func(l *ledger) (err error) {
		link, err = rules.Retire(l, code, action, by, allow)
		return err
	})
	return link, err
}

// SpendVisit implements kv.LinkStore.
func (s *Store) SpendVisit(ctx context.Context, code string) error {
	return s.writeCode(ctx, code, func(l *ledger) error { return rules.SpendVisit(l, code) })
}

// Purge implements kv.LinkStore.
func (s *Store) Purge(ctx context.Context, by kv.Origin, limit int) (codes []string, err error) {
	err = do(ctx, s.writer, &write{links: limit, apply: func(l *ledger) error {
		var due []string
		codes = nil
		err := l.db.query(eachRow(func(r row) {
			due = append(due, r.code)
			l.keepNew(r)
		}), selectRows+`WHERE expires_at <= $1 AND code <> ALL($2) ORDER BY expires_at LIMIT $3`, by.Time.Unix(), l.linksChanged(), limit)
		if err != nil {
			return err
		}
		for _, code := range due {
			if link := l.entries[code].link; link != nil && link.Expired(by.Time) {
				if err := rules.Remove(l, link, kv.ActionPurge, by); err != nil {
					return err
				}
				codes = append(codes, code)
			}
		}
		return nil
	}})
	if err != nil {
		return nil, err
	}
	return codes, nil
}
