package postgres

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"shorturl/kv"
)

// row is a code in the table links: a link, a tombstone, or with version 0 neither.
type row struct {
	code      string
	version   int64
	link      *kv.Link
	tombstone *kv.Tombstone
}

// extras are the fields that most links leave empty, and that no query needs.
type extras struct {
	Title string   `json:",omitzero"`
	Tags  []string `json:",omitempty"`
	kv.Controls
	Shared      bool  `json:",omitzero"`
	Revisions   int64 `json:",omitzero"`
	SpentVisits int64 `json:",omitzero"`
}

// rowColumns is the number of columns in selectRows.
const rowColumns = 13

const selectRows = `SELECT code, version, tenant_id, alias, reusable, id, site_id, created_at, expires_at, created_by, url, extras, url_hash
	FROM links `

// eachRow scans the result of a statement that starts with selectRows.
func eachRow(each func(row)) func(pgx.Row) error {
	return func(result pgx.Row) error {
		var (
			link                             kv.Link
			version                          int64
			id, siteID, createdAt, expiresAt pgtype.Int8
			url                              pgtype.Text
			createdBy, rest, urlHash         []byte
		)
		err := result.Scan(&link.Code, &version, &link.TenantID, &link.Alias, &link.Reusable,
			&id, &siteID, &createdAt, &expiresAt, &createdBy, &url, &rest, &urlHash)
		if err != nil {
			return err
		}
		if !id.Valid {
			tombstone := kv.Tombstone{Code: link.Code, TenantID: link.TenantID, URLHash: urlHash, Alias: link.Alias}
			each(row{code: link.Code, version: version, tombstone: &tombstone})
			return nil
		}
		link.ID, link.SiteID, link.CreatedBy, link.URL = uint64(id.Int64), siteID.Int64, string(createdBy), url.String
		link.CreatedAt, link.ExpiresAt = timeOf(createdAt), timeOf(expiresAt)
		if rest != nil {
			var e extras
			if err := decodeJSON(rest, &e); err != nil {
				return fmt.Errorf("the link %s: %w", link.Code, err)
			}
			link.Title, link.Tags, link.Controls = e.Title, e.Tags, e.Controls
			link.Shared, link.Revisions, link.SpentVisits = e.Shared, e.Revisions, e.SpentVisits
		}
		each(row{code: link.Code, version: version, link: &link})
		return nil
	}
}

// found returns the row's link, or the error of kv.LinkStore.Resolve.
func (r row) found() (kv.Link, error) {
	switch {
	case r.link != nil:
		return *r.link, nil
	case r.tombstone != nil:
		return kv.Link{}, kv.ErrRetired
	default:
		return kv.Link{}, kv.ErrNotFound
	}
}

// putRows stores each row only over its previous version.
const putRows = `INSERT INTO links AS l
	(code, version, tenant_id, alias, reusable, id, site_id, created_at, expires_at, created_by, url, extras, url_hash)
	SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::boolean[], $5::boolean[], $6::bigint[], $7::bigint[],
		$8::bigint[], $9::bigint[], $10::bytea[], $11::text[], $12::json[], $13::bytea[])
	ON CONFLICT (code) DO UPDATE SET version = excluded.version, tenant_id = excluded.tenant_id, alias = excluded.alias,
		reusable = excluded.reusable, id = excluded.id, site_id = excluded.site_id, created_at = excluded.created_at,
		expires_at = excluded.expires_at, created_by = excluded.created_by, url = excluded.url, extras = excluded.extras,
		url_hash = excluded.url_hash
	WHERE l.version = excluded.version - 1`

// columnsOf returns the parameters of putRows.
func columnsOf(rows []row) ([]any, error) {
	n := len(rows)
	codes, urls := make([]string, n), make([]pgtype.Text, n)
	versions, tenantIDs := make([]int64, n), make([]int64, n)
	aliases, reusable := make([]bool, n), make([]bool, n)
	ids, siteIDs, createdAt, expiresAt := make([]pgtype.Int8, n), make([]pgtype.Int8, n), make([]pgtype.Int8, n), make([]pgtype.Int8, n)
	createdBy, rest, urlHashes := make([][]byte, n), make([][]byte, n), make([][]byte, n)
	for i, r := range rows {
		codes[i], versions[i] = r.code, r.version
		link := r.link
		if link == nil {
			tenantIDs[i], aliases[i], urlHashes[i] = r.tombstone.TenantID, r.tombstone.Alias, r.tombstone.URLHash
			continue
		}
		tenantIDs[i], aliases[i], reusable[i] = link.TenantID, link.Alias, link.Reusable
		ids[i], siteIDs[i] = nullIfZero(int64(link.ID)), nullIfZero(link.SiteID)
		createdAt[i], expiresAt[i] = secondsOf(link.CreatedAt), secondsOf(link.ExpiresAt)
		createdBy[i], urls[i] = []byte(link.CreatedBy), pgtype.Text{String: link.URL, Valid: true}
		text, err := json.Marshal(extras{link.Title, link.Tags, link.Controls, link.Shared, link.Revisions, link.SpentVisits})
		if err != nil {
			return nil, err
		}
		if string(text) != "{}" {
			rest[i] = text
		}
	}
	return []any{codes, versions, tenantIDs, aliases, reusable, ids, siteIDs, createdAt, expiresAt, createdBy, urls, rest, urlHashes}, nil
}

// storable reports whether PostgreSQL takes a code as text. Any other was never issued.
func storable(code string) bool { return utf8.ValidString(code) && !strings.Contains(code, "\x00") }

func nullIfZero(n int64) pgtype.Int8 { return pgtype.Int8{Int64: n, Valid: n != 0} }

func secondsOf(t time.Time) pgtype.Int8 { return pgtype.Int8{Int64: t.Unix(), Valid: !t.IsZero()} }

func timeOf(seconds pgtype.Int8) time.Time {
	if !seconds.Valid {
		return time.Time{}
	}
	return time.Unix(seconds.Int64, 0).UTC()
}

func decodeJSON(text []byte, value any) error {
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%w: %w", kv.ErrDamaged, err)
	}
	return nil
}
