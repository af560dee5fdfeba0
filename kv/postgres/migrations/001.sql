-- Times are seconds since 1970. Text that comes from outside is bytea or JSON, since text cannot hold every byte.
-- No table has a foreign key, and every unique key of a large table starts with the column that Citus shards it by.

-- One row for each code ever issued: a link, or once it is retired a tombstone, which has a url_hash and no id.
CREATE TABLE links (
    id         bigint,
    tenant_id  bigint NOT NULL,
    site_id    bigint,
    created_at bigint,
    expires_at bigint,
    version    bigint NOT NULL, -- counts the row's writes, so that a writer can tell that another came first
    alias      boolean NOT NULL,
    reusable   boolean NOT NULL,
    code       text COLLATE "C" PRIMARY KEY,
    created_by bytea,
    url        text,
    extras     json,
    url_hash   bytea
);
-- The first two conditions both mean "is a link". They differ so that a query can use only the index meant for it:
-- the planner would otherwise look for a small tenant's or site's links among everyone's.
CREATE INDEX links_by_id ON links (id) WHERE url_hash IS NULL AND id IS NOT NULL;
CREATE INDEX links_by_tenant ON links (tenant_id, id) WHERE url IS NOT NULL;
CREATE INDEX links_by_site ON links (tenant_id, site_id, id) WHERE site_id IS NOT NULL;
CREATE INDEX links_by_expiry ON links (expires_at, tenant_id, site_id) WHERE expires_at IS NOT NULL;
CREATE SEQUENCE link_ids;

-- The reusable link of each tenant, site and URL. The key is a 16-byte hash, which the type uuid keeps without a header.
CREATE TABLE duplicates (
    key  uuid PRIMARY KEY,
    code text COLLATE "C" NOT NULL
);

CREATE TABLE revisions (
    number   bigint,
    code     text COLLATE "C",
    revision json NOT NULL,
    PRIMARY KEY (code, number)
);

-- The links in each site, and under site_id 0 in each tenant.
CREATE TABLE counts (
    tenant_id bigint,
    site_id   bigint,
    links     bigint NOT NULL,
    PRIMARY KEY (tenant_id, site_id)
) WITH (fillfactor = 50);

-- A link's row here is also the lock on its link_days.
CREATE TABLE link_totals (
    link_id    bigint,
    visits     bigint NOT NULL,
    visited_at bigint,
    code       text COLLATE "C",
    PRIMARY KEY (code, link_id)
) WITH (fillfactor = 85);

CREATE TABLE link_days (
    date   integer,
    code   text COLLATE "C",
    visits bytea NOT NULL,
    PRIMARY KEY (code, date)
) WITH (fillfactor = 85);

CREATE TABLE tenant_days (
    tenant_id bigint,
    date      integer,
    visits    bytea NOT NULL,
    PRIMARY KEY (tenant_id, date)
);

-- The last batch of visits that each process has stored.
CREATE TABLE visit_writers (
    writer   bytea PRIMARY KEY,
    sequence bigint NOT NULL,
    seen_at  timestamptz NOT NULL
);

-- The audit trail is these two tables, merged by id. A row of the second packs many redirects.
CREATE TABLE audit (
    id     bigint PRIMARY KEY,
    time   bigint NOT NULL,
    code   bytea,
    record bytea NOT NULL
);
CREATE INDEX audit_by_code ON audit (code, id) WHERE code IS NOT NULL;
CREATE TABLE redirect_audit (
    id        bigint PRIMARY KEY,
    time      bigint NOT NULL, -- of the latest redirect
    records   integer NOT NULL,
    redirects bytea NOT NULL
);
ALTER TABLE redirect_audit ALTER redirects SET STORAGE EXTERNAL; -- compressing would cost more than the redirects did
CREATE TABLE redirect_audit_size (bytes bigint NOT NULL);
INSERT INTO redirect_audit_size VALUES (0);
CREATE SEQUENCE audit_ids;

-- The codes that recent transactions changed, for the nodes' caches.
-- After pg_restore on another server, it can have any xid, also one that is yet to be given out.
CREATE TABLE changes (
    xid     xid8 DEFAULT pg_current_xact_id(),
    made_at timestamptz DEFAULT clock_timestamp(),
    codes   text[] NOT NULL,
    PRIMARY KEY (xid, made_at)
);
CREATE INDEX changes_by_age ON changes (made_at);

-- Accounts, jobs and counters.
CREATE TABLE documents (
    kind  text COLLATE "C",
    key   bytea,
    value json NOT NULL,
    PRIMARY KEY (kind, key)
);
