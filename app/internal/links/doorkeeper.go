package links

import (
	"hash/maphash"
	"sync/atomic"
)

// doorkeeperSlots is about how many misses a code is remembered for.
const doorkeeperSlots = 1 << 13

// doorkeeper keeps codes that are asked for only once out of a full cache. The cache would soon evict them by itself,
// but adding and evicting an entry costs more than reading it from bbolt.
type doorkeeper struct {
	full atomic.Bool
	seed maphash.Seed
	seen [doorkeeperSlots]atomic.Uint32
}

func newDoorkeeper() *doorkeeper { return &doorkeeper{seed: maphash.MakeSeed()} }

// admits reports whether a code that has missed the cache is worth adding.
func (d *doorkeeper) admits(code string) bool {
	if !d.full.Load() {
		return true
	}
	hash := maphash.String(d.seed, code)
	mark := uint32(hash >> 32)
	return d.seen[hash%doorkeeperSlots].Swap(mark) == mark
}
