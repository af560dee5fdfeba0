package bolt

import (
	"testing"

	"go.etcd.io/bbolt"

	"shorturl/kv"
)

// On a full disk, the pages that a purge has freed are all the room that there is.
func TestARedirectKeepsNoFreedPageFromTheNextCommit(t *testing.T) {
	for _, redirect := range []bool{false, true} {
		s := newStore(t)
		fill(t, s, 1, 1000)
		later := kv.Origin{Time: origin().Time.AddDate(0, 0, 2)}
		_, err := s.Purge(t.Context(), later, 999)
		must(t, err)
		s.file.db.MaxSize = 1 // the file cannot grow
		if redirect {
			_, err = s.Resolve(t.Context(), codeOf(1000))
			must(t, err)
		}
		if _, err := s.Create(t.Context(), newLinks(1001, 100)); err != nil {
			t.Errorf("with a redirect before it (%v), a create gave %v", redirect, err)
		}
	}
}

// Where the map is no larger than the file, as on Windows, a commit that grows it waits for every snapshot.
func TestARedirectBlocksNoRemap(t *testing.T) {
	closed := newStore(t)
	must(t, closed.Close())
	file, err := lock(closed.file.path, bbolt.Options{})
	must(t, err)
	file.backlog.Store(closed.file.backlog.Load())
	s := &Store{file: file, writer: startWriter(file)}
	for first := 1; first < 1000; first += 200 {
		must(t, s.write(t.Context(), func(raw *txn) error {
			raw.put(documentsBucket, []byte(codeOf(first)), make([]byte, first<<10))
			_, _ = s.Resolve(t.Context(), "absent") // leaves a snapshot standing, between the beginning and the commit
			return nil
		}))
	}
	s.writer.stop()
	_, _ = s.Resolve(t.Context(), "absent")
	must(t, file.close())
}
