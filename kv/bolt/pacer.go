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
	// A commit costs as much as fifty redirects, almost whatever it holds. So the busier the core, the further apart
	// commits are: by gapPerVisit for each visit of the last batch, which the server gathers in a quarter of a second.
	gapPerVisit = 20 * time.Microsecond
	maxGap      = 80 * time.Millisecond

	// stepsPerLook is how many steps pass between looks at the clock and the context.
	stepsPerLook = 16
	workSlice    = 300 * time.Microsecond
	// pollPause outlasts the scheduler's search for work, which therefore polls the network.
	pollPause = 20 * time.Microsecond
)

// traffic says whether visitors are competing with the store for a single core.
type traffic struct{ last atomic.Pointer[sighting] }

type sighting struct {
	at     time.Time
	visits int
}

func (t *traffic) note(visits int) {
	if runtime.GOMAXPROCS(0) == 1 {
		t.last.Store(&sighting{time.Now(), visits})
	}
}

// visits returns the size of the last batch, or 0 if there is no traffic.
func (t *traffic) visits() int {
	if last := t.last.Load(); last != nil && time.Since(last.at) < trafficMemory {
		return last.visits
	}
	return 0
}

// gap is the least time between commits. Any shorter sleep than a millisecond would take one.
func (t *traffic) gap() time.Duration {
	return min(time.Duration(t.visits())*gapPerVisit, maxGap).Truncate(time.Millisecond)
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
	if time.Since(p.resumed) > workSlice && p.traffic.visits() > 0 {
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
