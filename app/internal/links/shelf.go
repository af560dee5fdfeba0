package links

import (
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coocood/freecache"

	"shorturl/kv"
)

const (
	// missSlots is about how many misses a code is remembered for.
	missSlots = 1 << 13
	// entryHeader is an entry's link id and time of reading.
	entryHeader = 16
	// usualEntry is the most that needs no allocation on its way in.
	usualEntry = 512
)

// shelf is the cache's memory. It holds links as bytes, since the garbage collector would spend more time on as many
// objects than they save. It drops those not asked for lately, and holds none larger than 1/1024 of its size.
type shelf struct {
	entries func() *freecache.Cache // made on first use, which most commands never come to
	// salt keeps anyone from choosing aliases that all have one hash.
	salt uint64
	size int64
	// used is the bytes of the entries, with those that were dropped for lack of room, so a full shelf stays full.
	used atomic.Int64

	seed   maphash.Seed
	missed [missSlots]atomic.Uint32
}

// entry is a link, and when it was read from the store.
type entry struct {
	link   kv.Link
	readAt time.Time
}

func newShelf(size int) *shelf {
	s := &shelf{salt: rand.Uint64(), size: int64(size), seed: maphash.MakeSeed()}
	s.entries = sync.OnceValue(func() *freecache.Cache { return freecache.NewCache(size) })
	return s
}

func (s *shelf) key(code string) []byte {
	return append(binary.LittleEndian.AppendUint64(make([]byte, 0, 32), s.salt), code...)
}

// get returns nil for a code that is not on the shelf.
func (s *shelf) get(code string) (e *entry) {
	err := s.entries().GetFn(s.key(code), func(value []byte) error {
		e = &entry{readAt: time.Unix(0, int64(binary.LittleEndian.Uint64(value[8:])))}
		err := e.link.UnmarshalBinary(value[entryHeader:])
		e.link.ID = binary.LittleEndian.Uint64(value)
		return err
	})
	if err != nil {
		return nil
	}
	return e
}

// admits reports whether a code that has missed is worth a place. A full shelf takes it only at its second miss in a
// short time, so that a scan can flush nothing.
func (s *shelf) admits(code string) bool {
	if s.used.Load() < s.size {
		return true
	}
	hash := maphash.String(s.seed, code)
	mark := uint32(hash >> 32)
	return s.missed[hash%missSlots].Swap(mark) == mark
}

func (s *shelf) put(e *entry) {
	key, value := s.key(e.link.Code), make([]byte, entryHeader, usualEntry)
	binary.LittleEndian.PutUint64(value, e.link.ID)
	binary.LittleEndian.PutUint64(value[8:], uint64(e.readAt.UnixNano()))
	value, _ = e.link.AppendBinary(value) // it never fails
	s.discount(key)
	if s.entries().Set(key, value, 0) != nil {
		s.entries().Del(key) // the link has grown too large
		return
	}
	s.used.Add(entrySize(key, value))
}

func (s *shelf) remove(code string) {
	key := s.key(code)
	s.discount(key)
	s.entries().Del(key)
}

func (s *shelf) clear() {
	s.entries().Clear()
	s.used.Store(0)
}

// discount gives back the room of the entry under a key, if there is one.
func (s *shelf) discount(key []byte) {
	_ = s.entries().PeekFn(key, func(value []byte) error {
		s.used.Add(-entrySize(key, value))
		return nil
	})
}

func entrySize(key, value []byte) int64 {
	return int64(freecache.ENTRY_HDR_SIZE + len(key) + len(value))
}
