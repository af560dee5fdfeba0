// Package kv defines what shorturl stores, and the operations that a storage backend provides.
//
// Operations are whole: each is atomic, is durable when it returns, and is safe for concurrent use. A store has no
// clock and draws no codes; the caller supplies both. The times of links and of the audit trail are kept to the
// second and come back in UTC.
//
// Any method may fail with ErrUnavailable or ErrDamaged. Other errors are named where they can occur.
// Only this module implements these interfaces, and later versions may add methods to them.
package kv

import (
	"context"
	"time"
)

// Store is a complete backend.
type Store interface {
	LinkStore
	VisitStore
	AuditStore
	AccountStore
	JobStore
	DumpStore

	// Ping fails when the store cannot be read.
	Ping(ctx context.Context) error
	// Close waits for the writes under way and releases the store.
	Close() error
}

// LinkStore keeps links, their indexes and their history. Each change writes its own audit record.
// An expired link is stored, and is returned by Resolve and Get, until something retires it.
type LinkStore interface {
	// Create gives each request its result, in order, as if they had come one after another.
	// A refused request is a result and does not affect the rest.
	Create(ctx context.Context, requests []NewLink) ([]Created, error)
	// Resolve returns a link without its visit totals. It never waits for a write.
	// It fails with ErrNotFound for a code that was never issued, and with ErrRetired for one that was.
	Resolve(ctx context.Context, code string) (Link, error)
	// Get is Resolve with AccessCount and LastAccessedAt filled in.
	Get(ctx context.Context, code string) (Link, error)
	// List returns links that have not expired, newest first, with their visit totals.
	List(ctx context.Context, query LinkQuery) (LinkPage, error)
	// Update stores what edit makes of the link's Settings and SpentVisits, and returns the link as Get would.
	// Edit must be quick and may run more than once; its error is returned as it is and changes nothing.
	// It fails as Resolve does, and with ErrSiteFull for a move to a site that has maxPerSite links (0: no cap).
	Update(ctx context.Context, code string, by Origin, maxPerSite int64, edit func(*Link) error) (Link, error)
	// Retire replaces a link with a tombstone and drops its history and statistics, unless allow returns an error.
	// The action is ActionDelete or ActionPurge. Allow is bound like the edit of Update.
	Retire(ctx context.Context, code string, action Action, by Origin, allow func(Link) error) (Link, error)
	// Purge retires up to limit links that have expired by by.Time, and returns their codes.
	Purge(ctx context.Context, by Origin, limit int) ([]string, error)
	// SpendVisit takes one of a link's MaxVisits, or fails with ErrSpent.
	SpendVisit(ctx context.Context, code string) error
	// History returns up to limit revisions numbered below before (0: the latest), newest first.
	// Its errors, like those of SpendVisit, include Resolve's.
	History(ctx context.Context, code string, before int64, limit int) ([]Revision, error)
	// Count returns the number of links stored in a scope, expired ones included.
	Count(ctx context.Context, scope Scope) (int64, error)
	// LeaseNumbers reserves n numbers of the code counter for the caller alone and returns the first. They start at 1.
	LeaseNumbers(ctx context.Context, n uint64) (uint64, error)
}

// VisitStore keeps visit totals and daily statistics.
type VisitStore interface {
	// AddVisits counts a batch once, however often it is sent, and does not keep or change it.
	// Visits to a link that has since been retired still count for the tenant and the audit trail.
	AddVisits(ctx context.Context, batch VisitBatch) error
	// LinkDays returns a link's days that had visits, from and to inclusive, oldest first. Its errors are Resolve's.
	LinkDays(ctx context.Context, code string, from, to Date) ([]Day, error)
	// TenantDays is LinkDays for all of a tenant's links together, with tallies of DimensionLink as well.
	TenantDays(ctx context.Context, tenantID int64, from, to Date) ([]Day, error)
}

// AuditStore keeps the audit trail, in the order of writing.
type AuditStore interface {
	// AppendAudit records something that no operation of the store records by itself.
	AppendAudit(ctx context.Context, record AuditRecord) error
	// Audit does bounded work: a page may be short, even empty, and still have a Next.
	Audit(ctx context.Context, query AuditQuery) (AuditPage, error)
	// TrimAudit does one small step of removing the records older than before, and then the oldest redirect
	// records while those take more than maxRedirectBytes (0: no limit). Call it until it returns 0 removed.
	TrimAudit(ctx context.Context, before time.Time, maxRedirectBytes int64) (removed int, err error)
}

// AccountStore keeps tenants, users, keys and sessions. A new store has DefaultTenantID and the user AdminName.
// What is absent gives ErrNotFound, and a name in use ErrExists. Lists are sorted by id or name.
type AccountStore interface {
	// AddTenant assigns the id. If a tenant with the same non-empty ExternalID exists, it returns that one.
	AddTenant(ctx context.Context, tenant Tenant) (Tenant, error)
	Tenant(ctx context.Context, id int64) (Tenant, error)
	Tenants(ctx context.Context) ([]Tenant, error)
	RenameTenant(ctx context.Context, id int64, name string) (Tenant, error)

	// AddUser needs the user's tenant to exist.
	AddUser(ctx context.Context, user User) error
	User(ctx context.Context, name string) (User, error)
	Users(ctx context.Context) ([]User, error)
	// UpdateUser ends the user's sessions if the password changes. Edit is bound like that of LinkStore.Update.
	UpdateUser(ctx context.Context, name string, edit func(*User) error) (User, error)
	// DeleteUser also removes the user's keys and sessions.
	DeleteUser(ctx context.Context, name string) error

	// AddKey needs the key's user to exist.
	AddKey(ctx context.Context, key Key) error
	Key(ctx context.Context, id string) (Key, error)
	Keys(ctx context.Context) ([]Key, error)
	DeleteKey(ctx context.Context, id string) error

	// AddSession fails with ErrNotFound unless the user exists and still has passwordHash. It also drops the sessions
	// that have ended by session.CreatedAt, and the user's oldest beyond MaxSessionsPerUser.
	AddSession(ctx context.Context, session Session, passwordHash string) error
	Session(ctx context.Context, tokenHash string) (Session, error)
	DeleteSession(ctx context.Context, tokenHash string) error
}

// JobStore keeps the state of scheduled work, through which nodes agree on who runs it.
type JobStore interface {
	// Job returns a job that has only its Name when none is stored.
	Job(ctx context.Context, name string) (Job, error)
	// UpdateJob stores what edit makes of the job. Edit is bound like that of LinkStore.Update.
	UpdateJob(ctx context.Context, name string, edit func(*Job) error) (Job, error)
}

// DumpStore moves and verifies a store's whole content.
type DumpStore interface {
	// Dump emits everything but sessions and jobs, in the order of Record's fields; links come oldest first,
	// tombstones in the byte order of their codes, and days by tenant and date.
	// Two stores with the same content emit the same records. It reads in pages and calls emit outside any
	// transaction, so beside writers it is not a snapshot.
	Dump(ctx context.Context, emit func(Record) error) error
	// Load stores records of a dump as they are, and audits nothing. Source identifies the dump, and offset is the
	// position in it of records[0]; records that an earlier call stored are skipped and not counted in loaded.
	// Until a record of the source is stored, it fails with ErrNotEmpty if the store has a link, a tombstone, or a
	// tenant or user that a new store has not. It fails with ErrNotFound if records before offset are missing.
	// A call with no records changes nothing, and so only asks for those two errors.
	// Since a dump is no snapshot, a later record of a code takes the place of an earlier one, and of two reusable
	// links for one tenant, site and URL the second stops being reusable.
	// A call fails with ErrExists rather than replace a link that was made since the first.
	Load(ctx context.Context, source string, offset int64, records []Record) (loaded int, err error)
	// Check verifies the store, and that its indexes and counts agree with its links. Faults are results.
	Check(ctx context.Context) (CheckReport, error)
}

// SharedStore is a store to which other processes write too.
type SharedStore interface {
	Store
	// Changes returns the codes of the links that were updated or retired since its last successful call, and perhaps
	// some more. When it cannot know them all, as on the first call or after a failover, complete is false.
	Changes(ctx context.Context) (codes []string, complete bool, err error)
}
