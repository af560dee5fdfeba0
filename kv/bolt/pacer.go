package bolt

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// On a single core, the scheduler lets long work hold up every request for 10 ms at a time, and even a wait for the disk
// does so. The store sees from the visits that it is given when there are requests to make way for.
const (
	// trafficMemory is how long a batch of visits counts as traffic.
	trafficMemory = time.Second
	// heavyBatch is what the server gathers between two flushes at 10,000 redirects a second.
	heavyBatch = 2500

	// stepsPerLook is how many steps pass between looks at the clock and the context.
	stepsPerLook = 16
	workSlice    = 300 * time.Microsecond
	// pollPause outlasts the scheduler's search for work, which therefore polls the network.
	pollPause = 20 * time.Microsecond
)

// traffic says whether visitors are competing with the store for a single core.
type traffic struct{ some, heavy moment }

func (t *traffic) note(visits int) {
	if runtime.GOMAXPROCS(0) > 1 {
		return
	}
	until := time.Now().Add(trafficMemory)
	t.some.Store(&until)
	if visits >= heavyBatch {
		t.heavy.Store(&until)
	}
}

type moment struct{ atomic.Pointer[time.Time] }

func (m *moment) ahead() bool {
	at := m.Load()
	return at != nil && time.Until(*at) > 0
}

// pacer lets long work be cancelled, and cuts it into short slices while there is traffic.
type pacer struct {
	ctx     context.Context
	traffic *traffic
	steps   int
	resumed time.Time
}

func (t *traffic) pacer(ctx context.Context) *pacer {
	return &pacer{ctx: ctx, traffic: t, resumed: time.Now()}
}

// alone returns a pacer for work that has the process to itself.
func alone(ctx context.Context) *pacer { return new(traffic).pacer(ctx) }

// step follows a few microseconds of work. A nil pacer does nothing.
func (p *pacer) step() error {
	if p == nil {
		return nil
	}
	if p.steps++; p.steps%stepsPerLook != 0 {
		return nil
	}
	return p.look()
}

// look follows a larger piece of work.
func (p *pacer) look() error {
	if time.Since(p.resumed) > workSlice && p.traffic.some.ahead() {
		makeWay()
		p.resumed = time.Now()
	}
	return p.ctx.Err()
}

// makeWay lets the requests that have arrived go first.
func makeWay() {
	time.Sleep(pollPause)
	runtime.Gosched()
}
