package main

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"shorturl/kv"
	"shorturl/kv/postgres"
)

// pgbench gets the least that a shortener could do: one table with one index.
const (
	plainTable = `CREATE TABLE IF NOT EXISTS plain AS
		SELECT left(md5(n::text), 12) COLLATE "C" AS code, repeat('x', 200) AS url FROM generate_series(1, %d) n;
		CREATE UNIQUE INDEX IF NOT EXISTS plain_code ON plain (code)`
	plainLookUp = "\\set n random(1, %d)\nSELECT url FROM bench_%[1]d.plain WHERE code = left(md5(:n::text), 12)"
	plainInsert = "INSERT INTO bench_%d.plain VALUES (left(md5(random()::text), 12), repeat('x', 200)) ON CONFLICT DO NOTHING"
)

func (b *bench) postgres() {
	if b.database == "" {
		fmt.Println("  SKIPPED: for want of -postgres")
		return
	}
	database := b.postgresDataset()
	node := func(cacheMB int) *shorturl {
		s := b.install(fmt.Sprintf("[storage]\npostgres_url = %q\ncache_mb = %d\n", database, cacheMB))
		s.open = func(use func(kv.Store)) { b.withPostgres(database, use) }
		s.open(func(store kv.Store) { s.links, s.visits = b.tally(store) })
		return b.launch(s)
	}

	cached, local, hot := node(32), b.serve(b.links), b.visits(hotLinks, b.links)
	onPostgres, onBolt := b.under("hot, PostgreSQL", cached.server, hot), b.under("hot, bbolt", local.server, hot)
	b.race(onPostgres, onBolt)
	b.atLeast("hot redirects, PostgreSQL / bbolt", 0.9, onPostgres.ratios(onBolt, redirects)...)
	b.settle(cached, local)

	s, all := node(0), b.visits(b.links, b.links)
	uncached, lookUps := b.under("uncached redirects", s.server, all), b.pgbench("pgbench look-ups", plainLookUp)
	b.race(uncached, lookUps)
	b.atLeast("uncached redirects / pgbench", 0.4, uncached.ratios(lookUps, redirects)...)

	created, inserts := b.under("creates", s.server, all.withCreates(1, s)), b.pgbench("pgbench inserts", plainInsert)
	b.race(created, inserts)
	b.atLeast("creates / pgbench", 0.5, created.ratios(inserts, creates)...)
	b.settle(s)
}

// postgresDataset fills a schema, unless an earlier run has, and returns a URL that leads into it.
func (b *bench) postgresDataset() string {
	address := must(url.Parse(b.database))
	requireLoopback("-postgres", address.Hostname())
	schema, query := fmt.Sprint("bench_", b.links), address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()

	connection := must(pgx.Connect(b.ctx, address.String()))
	defer connection.Close(b.ctx)
	must(connection.Exec(b.ctx, "CREATE SCHEMA IF NOT EXISTS "+schema))
	must(connection.Exec(b.ctx, fmt.Sprintf(plainTable, b.links)))
	b.withPostgres(address.String(), func(store kv.Store) {
		b.addLinks(store, int(must(store.Count(b.ctx, kv.Scope{TenantID: kv.DefaultTenantID}))), b.links, time.Now())
	})
	must(connection.Exec(b.ctx, "VACUUM ANALYZE"))
	return address.String()
}

func (b *bench) withPostgres(url string, use func(kv.Store)) {
	store := must(postgres.Open(b.ctx, url))
	defer func() { check(store.Close()) }()
	use(store)
}

// pgbench and the database may use both cores.
func (b *bench) pgbench(name, statement string) *contender {
	script := filepath.Join(b.folder(), "script.sql")
	check(os.WriteFile(script, fmt.Appendf(nil, statement, b.links), 0o600))
	return &contender{name: name, run: func(seconds int) round {
		out := output(exec.CommandContext(b.ctx, "pgbench", "--no-vacuum", "--protocol=prepared", "--jobs=2",
			"--client", strconv.Itoa(connections), "--time", strconv.Itoa(seconds), "--file", script, b.database))
		_, result, _ := strings.Cut(out, "tps = ")
		var rate float64
		must(fmt.Sscan(result, &rate))
		if statement == plainInsert {
			return round{creates: rate}
		}
		return round{redirects: rate}
	}}
}
