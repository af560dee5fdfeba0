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
	busyHeadroom = 40 << 20
	usualPercent = 100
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
	for current := usualPercent; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		before := samples[0].Value.Uint64()
		metrics.Read(samples)
		if percent := collectorPercent(samples[0].Value.Uint64()-before, samples[1].Value.Uint64()); percent != current {
			debug.SetGCPercent(percent) // which stops the world
			current = percent
		}
	}
}

// collectorPercent moves in steps, so that it seldom changes, and has a ceiling for a heap that grows suddenly.
func collectorPercent(allocated, live uint64) int {
	const step, least, most = 25, 50, 300
	if allocated < busyAllocation {
		return usualPercent
	}
	return int(min(max(100*busyHeadroom/(live+1)/step*step, least), most))
}
