package rules

import (
	"slices"
	"strings"
	"time"

	"shorturl/kv"
)

// Create decides one request of kv.LinkStore.Create. The backend adds the visit totals of a reused link.
func Create(ledger Ledger, request *kv.NewLink) (kv.Created, error) {
	c := creation{ledger: ledger, request: *request}
	c.request.By.Time = wholeSecond(request.By.Time)
	keepWholeSeconds(&c.request.Link)
	err := c.run()
	return c.result, err
}

// CodesRead returns every code that Create may ask the ledger about, for a backend that fetches them ahead.
func CodesRead(request *kv.NewLink) []string {
	var codes []string
	for _, code := range candidatesOf(request) {
		codes = append(codes, code)
		if lower := strings.ToLower(code); lower != code {
			codes = append(codes, lower)
		}
	}
	return codes
}

func candidatesOf(request *kv.NewLink) []string {
	if request.Link.Alias {
		return []string{request.Link.Code}
	}
	return request.Candidates
}

type creation struct {
	ledger  Ledger
	request kv.NewLink
	result  kv.Created
}

func (c *creation) run() error {
	existing, err := c.existing()
	if err != nil {
		return err
	}
	if existing != nil {
		alias := c.request.Link.Alias
		if !existing.Expired(c.request.By.Time) || alias && c.request.Imported {
			return c.reuse(existing)
		}
		if alias && !c.revives(tombstoneOf(existing)) {
			c.result.Outcome = kv.OutcomeCodeTaken
			return nil
		}
		if err := c.purge(existing); err != nil {
			return err
		}
	}
	for _, code := range candidatesOf(&c.request) {
		free, err := c.isFree(code)
		if err != nil {
			return err
		}
		if free {
			return c.insert(code)
		}
	}
	c.result.Outcome = kv.OutcomeCodeTaken
	return nil
}

// existing returns the link that the request may be a repeat of.
func (c *creation) existing() (*kv.Link, error) {
	switch wanted := &c.request.Link; {
	case wanted.Alias:
		link, _, err := c.ledger.Code(wanted.Code)
		return link, err
	case wanted.Reusable:
		return c.ledger.Duplicate(DuplicateKeyOf(wanted))
	default:
		return nil, nil
	}
}

func (c *creation) reuse(existing *kv.Link) error {
	wanted := &c.request.Link
	if wanted.Alias && !c.repeatsAlias(existing) {
		c.result.Outcome = kv.OutcomeCodeTaken
		return nil
	}
	updated := *existing
	if !c.request.Imported {
		updated.Shared = existing.Shared || wanted.CreatedBy != existing.CreatedBy
		if !wanted.Alias {
			updated.ExpiresAt = laterExpiry(existing.ExpiresAt, wanted.ExpiresAt)
		}
	}
	changed, err := replace(c.ledger, existing, &updated, c.request.By)
	if changed {
		c.result.Changed = append(c.result.Changed, existing.Code)
	}
	c.result.Outcome, c.result.Link = kv.OutcomeReused, updated
	return err
}

func (c *creation) repeatsAlias(existing *kv.Link) bool {
	wanted := c.request.Link.Settings
	wanted.Title, wanted.Tags = existing.Title, existing.Tags
	if c.request.AnyExpiry {
		wanted.ExpiresAt = existing.ExpiresAt
	}
	return existing.TenantID == c.request.Link.TenantID && len(diff(&existing.Settings, &wanted).Fields) == 0
}

// laterExpiry is the duplicate table: a link lives as long as anyone who was handed it asked for.
func laterExpiry(a, b time.Time) time.Time {
	if a.IsZero() || b.IsZero() {
		return time.Time{}
	}
	return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare)
}

func (c *creation) isFree(code string) (bool, error) {
	link, tombstone, err := c.ledger.Code(code)
	if err != nil || link != nil {
		return false, err
	}
	if tombstone != nil {
		return c.revives(*tombstone), nil
	}
	lower := strings.ToLower(code)
	if lower == code || c.request.Imported {
		return true, nil
	}
	// An all-lower-case alias answers in any case, so it holds every spelling, also once it is retired.
	link, tombstone, err = c.ledger.Code(lower)
	held := link != nil && link.Alias || tombstone != nil && tombstone.Alias
	return !held, err
}

func (c *creation) revives(tombstone kv.Tombstone) bool {
	wanted := &c.request.Link
	return wanted.Alias && c.request.MayRevive && marks(&tombstone, wanted)
}

func (c *creation) insert(code string) error {
	link := c.request.Link
	link.Code = code

	inTenant, fits, err := makeRoom(c.ledger, kv.Scope{TenantID: link.TenantID}, c.request.MaxPerTenant, c.request.By.Time, c.purge)
	if err != nil || !fits {
		c.result.Outcome = kv.OutcomeTenantFull
		return err
	}
	var inSite int64
	if link.SiteID != 0 {
		site := kv.Scope{TenantID: link.TenantID, SiteID: link.SiteID}
		inSite, fits, err = makeRoom(c.ledger, site, c.request.MaxPerSite, c.request.By.Time, c.purge)
		if err != nil || !fits {
			c.result.Outcome = kv.OutcomeSiteFull
			return err
		}
	}
	if err := c.ledger.Insert(&link); err != nil {
		return err
	}
	c.result.Outcome, c.result.Link, c.result.InSite, c.result.InTenant = kv.OutcomeNew, link, inSite, inTenant

	detail := ""
	if c.request.Imported {
		detail = "imported"
	}
	return c.ledger.Audit(auditOf(kv.ActionCreate, &link, c.request.By, detail))
}

func (c *creation) purge(link *kv.Link) error {
	c.result.Changed = append(c.result.Changed, link.Code)
	return Remove(c.ledger, link, kv.ActionPurge, c.request.By)
}

// makeRoom reports whether a scope can take one more link, and how many it then has. Expired links do not count
// against a cap, so it retires those that stand in the way.
func makeRoom(ledger Ledger, scope kv.Scope, limit int64, now time.Time, purge func(*kv.Link) error) (int64, bool, error) {
	if limit == 0 {
		return 0, true, nil
	}
	for {
		count, err := ledger.Count(scope)
		if err != nil || count < limit {
			return count + 1, err == nil, err
		}
		expired, err := ledger.Expired(scope, now)
		if err != nil || len(expired) == 0 {
			return 0, false, err
		}
		for i := range expired {
			if err := purge(&expired[i]); err != nil {
				return 0, false, err
			}
		}
	}
}
