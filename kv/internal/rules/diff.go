package rules

import (
	"slices"

	"shorturl/kv"
)

// diff returns a revision that holds the settings in which a and b differ.
func diff(a, b *kv.Settings) kv.Revision {
	var r kv.Revision
	differs := func(field string, same bool) bool {
		if !same {
			r.Fields = append(r.Fields, field)
		}
		return !same
	}
	if differs("Url", a.URL == b.URL) {
		r.Before.URL, r.After.URL = a.URL, b.URL
	}
	if differs("SiteId", a.SiteID == b.SiteID) {
		r.Before.SiteID, r.After.SiteID = a.SiteID, b.SiteID
	}
	if differs("ExpiresAt", a.ExpiresAt.Equal(b.ExpiresAt)) {
		r.Before.ExpiresAt, r.After.ExpiresAt = a.ExpiresAt, b.ExpiresAt
	}
	if differs("Title", a.Title == b.Title) {
		r.Before.Title, r.After.Title = a.Title, b.Title
	}
	if differs("Tags", slices.Equal(a.Tags, b.Tags)) {
		r.Before.Tags, r.After.Tags = a.Tags, b.Tags
	}
	if differs("StartsAt", a.StartsAt.Equal(b.StartsAt)) {
		r.Before.StartsAt, r.After.StartsAt = a.StartsAt, b.StartsAt
	}
	if differs("MaxVisits", a.MaxVisits == b.MaxVisits) {
		r.Before.MaxVisits, r.After.MaxVisits = a.MaxVisits, b.MaxVisits
	}
	if differs("Password", a.PasswordHash == b.PasswordHash) {
		r.Before.PasswordHash, r.After.PasswordHash = markOf(a.PasswordHash), markOf(b.PasswordHash)
	}
	if differs("Preview", a.Preview == b.Preview) {
		r.Before.Preview, r.After.Preview = a.Preview, b.Preview
	}
	if differs("ForwardQuery", a.ForwardQuery == b.ForwardQuery) {
		r.Before.ForwardQuery, r.After.ForwardQuery = a.ForwardQuery, b.ForwardQuery
	}
	if differs("Rules", slices.Equal(a.Rules, b.Rules)) {
		r.Before.Rules, r.After.Rules = a.Rules, b.Rules
	}
	if differs("App", a.App == b.App) {
		r.Before.App, r.After.App = a.App, b.App
	}
	return r
}

func markOf(passwordHash string) string {
	if passwordHash == "" {
		return ""
	}
	return "set"
}
