package kv

import (
	"fmt"

	"shorturl/kv/internal/packed"
)

// AppendBinary appends the compact form in which a link is stored and cached. It leaves out the ID and the visit
// totals, keeps times to the second, and never fails.
func (l *Link) AppendBinary(data []byte) ([]byte, error) {
	e := packed.Encoder(data)
	e.Text(l.Code)
	e.Int(l.TenantID)
	e.Flags(l.Alias, l.Reusable, l.Shared)
	e.Text(l.CreatedBy)
	e.Time(l.CreatedAt)
	e.Int(l.Revisions)
	e.Int(l.SpentVisits)
	e.Text(l.URL)
	e.Int(l.SiteID)
	e.Time(l.ExpiresAt)
	e.Text(l.Title)
	e.Texts(l.Tags)
	e.Flags(!l.Plain(), l.Preview, l.ForwardQuery)
	if l.Plain() {
		return e, nil
	}
	e.Time(l.StartsAt)
	e.Int(l.MaxVisits)
	e.Text(l.PasswordHash)
	e.Uint(uint64(len(l.Rules)))
	for _, rule := range l.Rules {
		e.Text(rule.Device)
		e.Text(rule.Language)
		e.Text(rule.URL)
	}
	e.Text(l.App.IOSURL)
	e.Text(l.App.AndroidURL)
	e.Text(l.App.AndroidPackage)
	return e, nil
}

// UnmarshalBinary replaces the link with the one that AppendBinary wrote. It fails with ErrDamaged.
func (l *Link) UnmarshalBinary(data []byte) error {
	d := packed.Decode(data)
	*l = Link{Code: d.Text(), TenantID: d.Int()}
	d.Flags(&l.Alias, &l.Reusable, &l.Shared)
	l.CreatedBy, l.CreatedAt, l.Revisions, l.SpentVisits = d.Text(), d.Time(), d.Int(), d.Int()
	l.URL, l.SiteID, l.ExpiresAt, l.Title, l.Tags = d.Text(), d.Int(), d.Time(), d.Text(), d.Texts()
	var controlled bool
	if d.Flags(&controlled, &l.Preview, &l.ForwardQuery); controlled {
		l.StartsAt, l.MaxVisits, l.PasswordHash = d.Time(), d.Int(), d.Text()
		for range d.Count() {
			l.Rules = append(l.Rules, Rule{Device: d.Text(), Language: d.Text(), URL: d.Text()})
		}
		l.App = App{IOSURL: d.Text(), AndroidURL: d.Text(), AndroidPackage: d.Text()}
	}
	if d.Short() {
		return fmt.Errorf("%w: the record of a link is cut short", ErrDamaged)
	}
	return nil
}
