package bolt

import (
	"bytes"
	"context"
	"slices"

	"shorturl/kv/internal/registry"
)

// documentBackend is the store as a registry.Backend.
type documentBackend struct{ store *Store }

func (b documentBackend) ReadTable(ctx context.Context, fn func(registry.Table) error) error {
	return b.store.read(ctx, func(t *txn) error { return fn(documents{t}) })
}

func (b documentBackend) WriteTable(ctx context.Context, fn func(registry.Table) error) error {
	return b.store.write(ctx, func(t *txn) error { return fn(documents{t}) })
}

// documents is a transaction as a registry.Table.
type documents struct{ t *txn }

func documentKey(kind, key string) []byte { return []byte(kind + "/" + key) }

func (d documents) Get(kind, key string) ([]byte, error) {
	return bytes.Clone(d.t.get(documentsBucket, documentKey(kind, key))), d.t.err
}

func (d documents) All(kind string) (all [][]byte, _ error) {
	for _, value := range d.t.each(documentsBucket, documentKey(kind, "")) {
		all = append(all, bytes.Clone(value))
	}
	return all, d.t.err
}

func (d documents) Put(kind, key string, value []byte) error {
	d.t.put(documentsBucket, documentKey(kind, key), slices.Clip(value))
	return d.t.err
}

func (d documents) Delete(kind, key string) error {
	d.t.delete(documentsBucket, documentKey(kind, key))
	return d.t.err
}
