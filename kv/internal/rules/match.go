package rules

import (
	"slices"
	"strings"

	"shorturl/kv"
)

// LinkFilter returns the test of whether a link of the query's scope belongs in its result.
func LinkFilter(query kv.LinkQuery) func(*kv.Link) bool {
	search := strings.ToLower(query.Search)
	found := func(text string) bool { return strings.Contains(strings.ToLower(text), search) }
	isTag := func(tag string) bool { return strings.EqualFold(tag, query.Tag) }
	return func(link *kv.Link) bool {
		if link.Expired(query.Now) || !query.ExpiringBy.IsZero() && !link.Expired(query.ExpiringBy) {
			return false
		}
		if query.Tag != "" && !slices.ContainsFunc(link.Tags, isTag) {
			return false
		}
		return search == "" || found(link.Code) || found(link.Title) || found(link.URL) || slices.ContainsFunc(link.Tags, found)
	}
}

// MatchesAudit reports whether a record belongs in the query's result.
func MatchesAudit(query *kv.AuditQuery, record *kv.AuditRecord) bool {
	return (query.TenantID == 0 || query.TenantID == record.TenantID) &&
		(query.Code == "" || query.Code == record.Code) &&
		(query.Action == "" || query.Action == record.Action)
}
