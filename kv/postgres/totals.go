package postgres

import (
	"cmp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"shorturl/kv"
)

// linkRef tells a link from an earlier one that had its code.
type linkRef struct {
	code string
	id   uint64
}

func refOf(link *kv.Link) linkRef { return linkRef{link.Code, link.ID} }

func compareRefs(a, b linkRef) int {
	return cmp.Or(strings.Compare(a.code, b.code), cmp.Compare(a.id, b.id))
}

// total is a row of link_totals.
type total struct {
	linkRef
	visits    int64
	visitedAt pgtype.Int8
}

const (
	totalFields  = `code, link_id, visits, visited_at`
	selectTotals = `SELECT ` + totalFields + ` FROM link_totals `
	addTotals    = `INSERT INTO link_totals AS t (` + totalFields + `)
		SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[])
		ON CONFLICT (code, link_id) DO UPDATE
		SET visits = t.visits + excluded.visits, visited_at = greatest(t.visited_at, excluded.visited_at)`
)

// totalColumns returns the parameters of addTotals.
func totalColumns(rows []total) []any {
	return []any{
		column(rows, func(t total) string { return t.code }),
		column(rows, func(t total) int64 { return int64(t.id) }),
		column(rows, func(t total) int64 { return t.visits }),
		column(rows, func(t total) pgtype.Int8 { return t.visitedAt }),
	}
}

type totals map[linkRef]total

// scan adds a row of totalFields.
func (all totals) scan(result pgx.Row) error {
	var t total
	var id int64
	err := result.Scan(&t.code, &id, &t.visits, &t.visitedAt)
	t.id = uint64(id)
	all[t.linkRef] = t
	return err
}

func (all totals) fill(link *kv.Link) {
	if t, ok := all[refOf(link)]; ok {
		link.AccessCount, link.LastAccessedAt = t.visits, timeOf(t.visitedAt)
	}
}

func fillTotals(db session, links []*kv.Link) error {
	if len(links) == 0 {
		return nil
	}
	stored := totals{}
	err := db.query(stored.scan, selectTotals+`WHERE code = ANY($1)`, column(links, func(link *kv.Link) string { return link.Code }))
	for _, link := range links {
		stored.fill(link)
	}
	return err
}
