package bolt

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	"shorturl/kv"
)

// The keys of codes and duplicates are random, so each entry would rewrite a leaf and a branch of its own. A new link's
// two entries therefore wait in memory, in the backlog, and are put later in the order of their keys, several to a
// page. They follow from the link, which is durable at once, so a start makes the backlog anew from the latest links.
const (
	// A sweep begins when one link in backlogShare is waiting, or maxBacklog links are.
	backlogShare = 32
	maxBacklog   = 1 << 15
	// maxWaiting is the most links that wait in all, those of the sweep included.
	maxWaiting = 2 * maxBacklog
	// entriesPerLink is how many a sweep puts for each new link, which adds two.
	entriesPerLink = 3
)

// backlogState says which entries are certain to be stored: those of the links up to done, and those below mark of
// the links up to sealed, which are in the sweep.
type backlogState struct {
	done, sealed uint64
	mark         backlogKey
}

func (s *backlogState) covers(key backlogKey, id uint64) bool {
	return id <= s.done || id <= s.sealed && key.compare(s.mark) < 0
}

// backlogKey is a bucket, and a key that is padded with zeros to 16 bytes.
type backlogKey struct{ bucket, high, low uint64 }

// backlogKeyOf reports false for an entry that never waits.
func backlogKeyOf(b bucket, key []byte) (backlogKey, bool) {
	var padded [16]byte
	copy(padded[:], key)
	return backlogKey{uint64(b), binary.BigEndian.Uint64(padded[:]), binary.BigEndian.Uint64(padded[8:])},
		(b == codesBucket || b == duplicatesBucket) && len(key) <= len(padded)
}

func (k backlogKey) compare(other backlogKey) int {
	return cmp.Or(cmp.Compare(k.bucket, other.bucket), cmp.Compare(k.high, other.high), cmp.Compare(k.low, other.low))
}

// backlog names the link of each entry that may not be stored yet. It forgets nothing that was committed, so it serves
// any snapshot; but the link that it names may be gone, changed or another, and must be looked at.
type backlog struct {
	// above is the id up to which it has no links.
	above uint64
	// damage is why a link could not be read at the start. Any key that is not found may be that link's.
	damage error

	mu  sync.RWMutex
	ids map[backlogKey]uint64

	// The rest is the writer's alone. sweep is the sorted keys of the links up to sweepOf.
	sweep   []backlogKey
	sweepOf uint64
	// unsure is the keys that were added since the last call of forgetAbove.
	unsure []backlogKey
}

// idOf returns 0 for none.
func (b *backlog) idOf(key backlogKey) uint64 {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.ids[key]
}

// add reports false if the key is taken.
func (b *backlog) add(key backlogKey, id uint64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ids[key] != 0 {
		return false
	}
	b.ids[key], b.unsure = id, append(b.unsure, key)
	return true
}

// forgetAbove drops what was added for links that were rolled back, or a full disk would fill the memory too.
func (b *backlog) forgetAbove(lastLink uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range b.unsure {
		if b.ids[key] > lastLink {
			delete(b.ids, key)
		}
	}
	b.unsure = nil
}

// readBacklog makes the backlog of a snapshot.
func (t *txn) readBacklog() *backlog {
	s := t.state()
	b := &backlog{above: s.backlog.done, ids: map[backlogKey]uint64{}}
	for id := b.above + 1; id <= s.lastLink && t.err == nil; id++ {
		err := guarded(func() error {
			for _, entry := range indexEntries(t.linkIfAny(id)) {
				if key, waits := backlogKeyOf(entry.bucket, entry.key); waits && t.err == nil && !s.backlog.covers(key, id) {
					b.add(key, id)
				}
			}
			return t.err
		})
		b.damage, t.err = cmp.Or(b.damage, err), nil
	}
	return b
}

func (t *txn) linkIfAny(id uint64) *kv.Link {
	value := t.get(linksBucket, keyOf(id))
	if value == nil {
		return nil
	}
	link := new(kv.Link)
	t.decodeLink(id, value, link)
	return link
}

// waiting returns the entry that the backlog has under a key, if its link still calls for it.
func (t *txn) waiting(key backlogKey) (indexEntry, bool) {
	if id := t.backlog.idOf(key); id != 0 {
		for _, entry := range indexEntries(t.linkIfAny(id)) {
			if own, waits := backlogKeyOf(entry.bucket, entry.key); waits && own == key {
				return entry, true
			}
		}
	}
	return indexEntry{}, false
}

// getEntry is get for an index.
func (t *txn) getEntry(b bucket, key []byte) []byte {
	value := t.get(b, key)
	if padded, waits := backlogKeyOf(b, key); value == nil && waits {
		if entry, found := t.waiting(padded); found && bytes.Equal(entry.key, key) {
			return entry.value
		}
		t.fail(t.backlog.damage)
	}
	return value
}

// postpone reports whether it has left a new link's entry to the backlog. One that replaces a tombstone cannot wait.
func (t *txn) postpone(entry indexEntry, id uint64) bool {
	key, waits := backlogKeyOf(entry.bucket, entry.key)
	return waits && !t.backlogBypassed && (entry.bucket != codesBucket || t.get(codesBucket, entry.key) == nil) && t.backlog.add(key, id)
}

// workOffBacklog does one new link's share of the sweep, before that link is given its id.
func (t *txn) workOffBacklog() {
	s := &t.state().backlog
	if !t.backlogRenewed {
		t.renewBacklog(s)
		t.backlogRenewed = true
	}
	t.fail(t.backlog.damage)
	if t.backlogBypassed || t.state().lastLink-s.done >= maxWaiting {
		t.bypassBacklog(s)
	}
	if s.done == s.sealed || t.err != nil {
		return
	}
	at, _ := slices.BinarySearchFunc(t.backlog.sweep, s.mark, backlogKey.compare)
	rest := t.backlog.sweep[at:]
	t.putWaiting(rest[:min(len(rest), entriesPerLink)])
	if len(rest) > entriesPerLink {
		s.mark = rest[entriesPerLink]
	} else {
		s.done, s.mark = s.sealed, backlogKey{}
	}
}

// bypassBacklog stores all that waits, and has the next link's entries stored at once. A sweep begins only between
// transactions, so a very large one would otherwise leave a backlog of its own size.
func (t *txn) bypassBacklog(s *backlogState) {
	if !t.backlogBypassed {
		t.putWaiting(slices.SortedFunc(maps.Keys(t.backlog.ids), backlogKey.compare))
		t.backlogBypassed = true
	}
	next := t.state().lastLink + 1
	*s = backlogState{done: next, sealed: next}
}

func (t *txn) putWaiting(keys []backlogKey) {
	for _, key := range keys {
		if entry, found := t.waiting(key); found {
			t.put(entry.bucket, entry.key, entry.value)
		}
	}
}

// renewBacklog forgets what was rolled back and what the last sweep has stored, and begins the next if it is due.
// It must come before a transaction's first link, while the state is one that no rollback takes back.
func (t *txn) renewBacklog(s *backlogState) {
	t.backlog.forgetAbove(t.state().lastLink)
	if old := t.backlog; old.above < s.done {
		t.backlog = &backlog{above: s.done, damage: old.damage, ids: maps.Clone(old.ids)} // older snapshots still need the old
		maps.DeleteFunc(t.backlog.ids, func(_ backlogKey, id uint64) bool { return id <= s.done })
		t.file.backlog.Store(t.backlog)
	}
	if last := t.state().lastLink; s.done == s.sealed && last-s.done > min(last/backlogShare, maxBacklog) {
		s.sealed = last
	}
	if b := t.backlog; s.done < s.sealed && b.sweepOf != s.sealed {
		b.sweep, b.sweepOf = make([]backlogKey, 0, len(b.ids)), s.sealed
		for key, id := range b.ids {
			if id <= s.sealed {
				b.sweep = append(b.sweep, key)
			}
		}
		slices.SortFunc(b.sweep, backlogKey.compare)
	}
}
