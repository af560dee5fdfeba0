package rules

import (
	"slices"
	"strings"

	"shorturl/kv"
)

// Refusal is an error that was found before anything was written, so the transaction may go on and commit.
// The backend returns Err to its caller.
type Refusal struct{ Err error } //nolint:errname // it marks an answer, not a failure

func (r Refusal) Error() string { return r.Err.Error() }
func (r Refusal) Unwrap() error { return r.Err }

// Update is kv.LinkStore.Update. The backend adds the visit totals.
func Update(ledger Ledger, code string, by kv.Origin, maxPerSite int64, edit func(*kv.Link) error) (kv.Link, error) {
	old, err := find(ledger, code)
	if err != nil {
		return kv.Link{}, err
	}
	draft := *old
	draft.Tags, draft.Rules = slices.Clone(old.Tags), slices.Clone(old.Rules)
	if err := edit(&draft); err != nil {
		return kv.Link{}, Refusal{err}
	}
	keepWholeSeconds(&draft)
	updated := *old
	updated.Settings, updated.SpentVisits = draft.Settings, draft.SpentVisits
	updated.Reusable = old.Reusable && updated.URL == old.URL && updated.Plain()
	if updated.SiteID != old.SiteID {
		if err := moveToSite(ledger, &updated, maxPerSite, by); err != nil {
			return kv.Link{}, err
		}
	}
	_, err = replace(ledger, old, &updated, by)
	return updated, err
}

func moveToSite(ledger Ledger, link *kv.Link, maxPerSite int64, by kv.Origin) error {
	purge := func(expired *kv.Link) error { return Remove(ledger, expired, kv.ActionPurge, by) }
	if link.SiteID != 0 {
		_, fits, err := makeRoom(ledger, kv.Scope{TenantID: link.TenantID, SiteID: link.SiteID}, maxPerSite, by.Time, purge)
		if err != nil {
			return err
		}
		if !fits {
			return Refusal{kv.ErrSiteFull}
		}
	}
	if !link.Reusable {
		return nil
	}
	rival, err := ledger.Duplicate(DuplicateKeyOf(link))
	if err != nil || rival == nil {
		return err
	}
	if rival.Expired(by.Time) {
		return purge(rival)
	}
	link.Reusable = false
	return nil
}

// Retire is kv.LinkStore.Retire.
func Retire(ledger Ledger, code string, action kv.Action, by kv.Origin, allow func(kv.Link) error) (kv.Link, error) {
	link, err := find(ledger, code)
	if err != nil {
		return kv.Link{}, err
	}
	if err := allow(*link); err != nil {
		return kv.Link{}, Refusal{err}
	}
	return *link, Remove(ledger, link, action, by)
}

// Remove retires a link that the backend has already read, as in a purge.
func Remove(ledger Ledger, link *kv.Link, action kv.Action, by kv.Origin) error {
	if err := ledger.Remove(link, tombstoneOf(link)); err != nil {
		return err
	}
	return ledger.Audit(auditOf(action, link, by, ""))
}

// SpendVisit is kv.LinkStore.SpendVisit.
func SpendVisit(ledger Ledger, code string) error {
	old, err := find(ledger, code)
	if err != nil {
		return err
	}
	if old.Spent() {
		return Refusal{kv.ErrSpent}
	}
	updated := *old
	updated.SpentVisits++
	return ledger.Replace(old, &updated, nil)
}

func find(ledger Ledger, code string) (*kv.Link, error) {
	link, tombstone, err := ledger.Code(code)
	switch {
	case err != nil:
		return nil, err
	case tombstone != nil:
		return nil, Refusal{kv.ErrRetired}
	case link == nil:
		return nil, Refusal{kv.ErrNotFound}
	}
	return link, nil
}

// replace stores updated if it differs from old, with a revision and an audit record if a setting does.
func replace(ledger Ledger, old, updated *kv.Link, by kv.Origin) (changed bool, err error) {
	revision := diff(&old.Settings, &updated.Settings)
	if len(revision.Fields) == 0 {
		if updated.Shared == old.Shared && updated.SpentVisits == old.SpentVisits {
			return false, nil
		}
		return true, ledger.Replace(old, updated, nil)
	}
	updated.Revisions++
	revision.Number, revision.Time, revision.Actor = updated.Revisions, wholeSecond(by.Time), by.Actor
	if err := ledger.Replace(old, updated, &revision); err != nil {
		return true, err
	}
	return true, ledger.Audit(auditOf(kv.ActionUpdate, updated, by, strings.Join(revision.Fields, ", ")))
}
