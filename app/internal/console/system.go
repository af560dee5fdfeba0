package console

import (
	"fmt"

	"shorturl/app/internal/accounts"
	"shorturl/app/internal/links"
	"shorturl/app/internal/scripts"
	"shorturl/kv"
)

const auditPageSize = 100

type auditPage struct {
	kv.AuditPage
	Actions []kv.Action
	// Paused says that the search stopped before it had filled the page, with more records to look at.
	Paused bool
}

func (c *Console) showAudit(r *request) error {
	page := &auditPage{Actions: []kv.Action{
		kv.ActionCreate, kv.ActionUpdate, kv.ActionDelete, kv.ActionRedirect, kv.ActionPurge, links.ActionPurgeRun,
		accounts.ActionSignIn, accounts.ActionUser, accounts.ActionKey, accounts.ActionTenant,
	}}
	show := func(r *request) error { return c.render(r, "audit", page) }
	tenantID, err := wholeNumber("", r.Form.Get("TenantId"))
	if err == nil {
		page.AuditPage, err = c.Links.Audit(r.Context(), r.actor, kv.AuditQuery{
			TenantID: tenantID, Code: c.codeIn(r.Form.Get("Code")), Action: kv.Action(r.Form.Get("Action")),
			NewestFirst: true, After: r.cursor(), Limit: auditPageSize,
		})
	}
	if err != nil {
		return c.again(r, "audit", err, show)
	}
	page.Paused = page.Next != 0 && len(page.Records) < auditPageSize
	return show(r)
}

func (c *Console) showSystem(r *request) error {
	purge, err := c.Links.LastPurge(r.Context(), r.actor)
	if err != nil {
		return err
	}
	page := struct {
		Purge      kv.Job
		PurgeTimes []string
		Scripts    []scripts.Status
	}{Purge: purge, Scripts: c.Scripts.Statuses()}
	for _, at := range c.Config.Purge.Times {
		page.PurgeTimes = append(page.PurgeTimes, fmt.Sprintf("%02d:%02d", at.Hour, at.Minute))
	}
	return c.render(r, "system", page)
}

func (c *Console) purge(r *request) error {
	r.allowLongTime()
	if _, err := c.Links.Purge(r.Context(), r.actor); err != nil {
		return err
	}
	return c.goTo(r, "system", "done", "purged")
}
