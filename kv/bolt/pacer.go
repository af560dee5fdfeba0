package bolt

import (
	"context"
	"time"
)

const (
	// stepsPerLook is how many steps pass between looks at the clock and the context.
	stepsPerLook = 32
	workSlice    = 500 * time.Microsecond
	restSlice    = 200 * time.Microsecond
)

// pacer lets long work be cancelled and, beside a server, makes it rest between short slices. On a single core the
// scheduler would let it run for 10 ms at a time, and runtime.Gosched does not poll the network.
type pacer struct {
	ctx    context.Context
	rests  bool
	steps  int
	rested time.Time
}

func newPacer(ctx context.Context, rests bool) *pacer {
	return &pacer{ctx: ctx, rests: rests, rested: time.Now()}
}

// step follows a few microseconds of work.
func (p *pacer) step() error {
	if p.steps++; p.steps%stepsPerLook != 0 {
		return nil
	}
	return p.look()
}

// look follows a larger piece of work.
func (p *pacer) look() error {
	if p.rests && time.Since(p.rested) > workSlice {
		time.Sleep(restSlice)
		p.rested = time.Now()
	}
	return p.ctx.Err()
}
