package node

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	heapInterval = 250 * time.Millisecond
	// busyAllocation is what a busy server allocates in one interval.
	busyAllocation = 4 << 20
	// These are how much garbage may gather between collections.
	calmHeadroom = 8 << 20
	busyHeadroom = 32 << 20
	// calmIntervals is how long a server stays busy, so that a pause does not make it give back and retake memory.
	calmIntervals = 120
)

// paceCollector gives a server fixed room for garbage, until ctx ends. Go's own room is the size of the live heap, so
// a small heap would be collected twenty times a second, and the cache would cost its size twice. GOGC overrides this.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	current := 100
	defer debug.SetGCPercent(current)
	ticker := time.NewTicker(heapInterval)
	defer ticker.Stop()
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(samples)
	for calm := calmIntervals; ; calm++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		before := samples[0].Value.Uint64()
		metrics.Read(samples)
		if samples[0].Value.Uint64()-before >= busyAllocation {
			calm = 0
		}
		if percent := collectorPercent(calm < calmIntervals, samples[1].Value.Uint64(), samples[2].Value.Uint64()); percent != current {
			debug.SetGCPercent(percent) // which stops the world
			current = percent
		}
	}
}

// collectorPercent leaves at least as much room as a collection has to scan, which keeps collecting cheap under any
// load. It moves in steps, so that it seldom changes, and has a ceiling for a heap that grows suddenly.
func collectorPercent(busy bool, live, scanned uint64) int {
	const step, most = 10, 500
	headroom := uint64(calmHeadroom)
	if busy {
		headroom = busyHeadroom
	}
	return int(min(max(100*max(headroom, scanned)/(live+1)/step*step, step), most))
}
