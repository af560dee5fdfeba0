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
	// busyHeadroom is how much garbage a busy server lets gather between collections.
	busyHeadroom = 64 << 20
	usualPercent = 100
	// calmIntervals is how long a server stays busy, so that a pause does not make it give back and retake memory.
	calmIntervals = 120
)

// paceCollector gives a busy server fixed room for garbage, until ctx ends. Go's own room is the size of the live heap,
// so a small heap would be collected ten times a second, and a full cache would cost its size twice. GOGC overrides this.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	defer debug.SetGCPercent(usualPercent)
	ticker := time.NewTicker(heapInterval)
	defer ticker.Stop()
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	for current, calm := usualPercent, calmIntervals; ; calm++ {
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
		if percent := collectorPercent(calm < calmIntervals, samples[1].Value.Uint64()); percent != current {
			debug.SetGCPercent(percent) // which stops the world
			current = percent
		}
	}
}

// collectorPercent moves in steps, so that it seldom changes, and has a ceiling for a heap that grows suddenly.
func collectorPercent(busy bool, live uint64) int {
	const step, least, most = 25, 50, 500
	if !busy {
		return usualPercent
	}
	return int(min(max(100*busyHeadroom/(live+1)/step*step, least), most))
}
