package kvtest

import (
	"strings"
	"time"

	"shorturl/kv"
)

// model is the link rules at their plainest: a list of every code ever issued, searched from end to end.
// It shares no code with the backends.
type model struct {
	entries []*entry
	now     time.Time
}

type entry struct {
	kv.Link
	retired bool
}

func (m *model) find(match func(*entry) bool) *entry {
	for _, e := range m.entries {
		if match(e) {
			return e
		}
	}
	return nil
}

func (m *model) byCode(code string) *entry {
	return m.find(func(e *entry) bool { return e.Code == code })
}

func (m *model) duplicateOf(link kv.Link) *entry {
	return m.find(func(e *entry) bool {
		return !e.retired && e.Reusable && e.TenantID == link.TenantID && e.SiteID == link.SiteID && e.URL == link.URL
	})
}

func (m *model) live(e *entry) bool {
	return !e.retired && (e.ExpiresAt.IsZero() || e.ExpiresAt.After(m.now))
}

// liveIn returns a scope's live codes, newest first.
func (m *model) liveIn(tenantID, siteID int64) (codes []string) {
	for _, e := range m.entries {
		if m.live(e) && e.TenantID == tenantID && (siteID == 0 || e.SiteID == siteID) {
			codes = append([]string{e.Code}, codes...)
		}
	}
	return codes
}

func (m *model) full(tenantID, siteID, limit int64) bool {
	return limit > 0 && int64(len(m.liveIn(tenantID, siteID))) >= limit
}

func (m *model) create(request kv.NewLink) (kv.Outcome, kv.Link) {
	link := request.Link
	if link.Alias {
		request.Candidates = []string{link.Code}
		if e := m.byCode(link.Code); e != nil && m.live(e) {
			if e.TenantID != link.TenantID || e.SiteID != link.SiteID || e.URL != link.URL || e.MaxVisits != link.MaxVisits ||
				!request.AnyExpiry && !e.ExpiresAt.Equal(link.ExpiresAt) {
				return kv.OutcomeCodeTaken, kv.Link{}
			}
			return e.handTo(link.CreatedBy)
		}
	}
	if e := m.duplicateOf(link); link.Reusable && e != nil {
		if m.live(e) {
			if !e.ExpiresAt.IsZero() && (link.ExpiresAt.IsZero() || link.ExpiresAt.After(e.ExpiresAt)) {
				e.ExpiresAt = link.ExpiresAt
				e.Revisions++
			}
			return e.handTo(link.CreatedBy)
		}
		e.retired = true
	}
	for _, link.Code = range request.Candidates {
		if m.mayTake(link, request.MayRevive) {
			return m.insert(link, request)
		}
	}
	return kv.OutcomeCodeTaken, kv.Link{}
}

func (e *entry) handTo(user string) (kv.Outcome, kv.Link) {
	if user != e.CreatedBy {
		e.Shared = true
	}
	return kv.OutcomeReused, e.Link
}

func (m *model) mayTake(link kv.Link, mayRevive bool) bool {
	e := m.byCode(link.Code)
	if e == nil {
		holder := m.byCode(strings.ToLower(link.Code))
		return holder == nil || !holder.Alias
	}
	if !link.Alias || !mayRevive || e.TenantID != link.TenantID || e.URL != link.URL {
		return false
	}
	e.retired = true
	return true
}

func (m *model) insert(link kv.Link, request kv.NewLink) (kv.Outcome, kv.Link) {
	if m.full(link.TenantID, 0, request.MaxPerTenant) {
		return kv.OutcomeTenantFull, kv.Link{}
	}
	if link.SiteID != 0 && m.full(link.TenantID, link.SiteID, request.MaxPerSite) {
		return kv.OutcomeSiteFull, kv.Link{}
	}
	entries := []*entry{}
	for _, e := range m.entries {
		if e.Code != link.Code {
			entries = append(entries, e)
		}
	}
	entries = append(entries, &entry{Link: link})
	m.entries = entries
	return kv.OutcomeNew, link
}

// stored fails as a store does for a code that has no link.
func (m *model) stored(code string) (*entry, error) {
	switch e := m.byCode(code); {
	case e == nil:
		return nil, kv.ErrNotFound
	case e.retired:
		return nil, kv.ErrRetired
	default:
		return e, nil
	}
}

// update takes an edit of one setting.
func (m *model) update(code string, maxPerSite int64, edit func(*kv.Link)) error {
	e, err := m.stored(code)
	if err != nil {
		return err
	}
	link := e.Link
	edit(&link)
	switch {
	case link.SiteID != e.SiteID:
		if link.SiteID != 0 && m.full(link.TenantID, link.SiteID, maxPerSite) {
			return kv.ErrSiteFull
		}
		if rival := m.duplicateOf(link); link.Reusable && rival != nil {
			link.Reusable = !m.live(rival)
			rival.retired = link.Reusable
		}
	case link.URL != e.URL, link.MaxVisits != e.MaxVisits:
		link.Reusable = false
	case link.ExpiresAt.Equal(e.ExpiresAt):
		return nil
	}
	link.Revisions++
	e.Link = link
	return nil
}

func (m *model) retire(code string) error {
	e, err := m.stored(code)
	if err == nil {
		e.retired = true
	}
	return err
}

func (m *model) spendVisit(code string) error {
	e, err := m.stored(code)
	if err != nil {
		return err
	}
	if e.MaxVisits != 0 && e.SpentVisits >= e.MaxVisits {
		return kv.ErrSpent
	}
	e.SpentVisits++
	return nil
}
