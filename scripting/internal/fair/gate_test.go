package fair

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestReservedSlotsGoOneToATenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(2, 2)
		for i, step := range []struct {
			tenant int64
			want   error
		}{{1, nil}, {1, nil}, {1, ErrBusy}, {2, nil}, {2, ErrBusy}, {3, nil}, {4, ErrBusy}} {
			if err := g.Enter(t.Context(), step.tenant, time.Second); !errors.Is(err, step.want) {
				t.Errorf("step %d: got %v, want %v", i, err, step.want)
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := g.Enter(ctx, 5, time.Second); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: got %v", err)
		}
		for _, tenant := range []int64{1, 1, 2, 3} {
			g.Leave(tenant)
		}
		if g.taken != 0 || len(g.tenants) != 0 || g.turns.Len() != 0 {
			t.Errorf("left behind: %d slots, %d tenants, %d turns", g.taken, len(g.tenants), g.turns.Len())
		}
	})
}

func TestWaitingTenantsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(1, 0)
		if err := g.Enter(t.Context(), 1, 0); err != nil {
			t.Fatal(err)
		}
		var order []int64
		for _, tenant := range []int64{1, 1, 1, 2, 2, 3} {
			go func() {
				if g.Enter(t.Context(), tenant, time.Hour) == nil {
					order = append(order, tenant)
					g.Leave(tenant)
				}
			}()
			synctest.Wait()
		}
		g.Leave(1)
		synctest.Wait()
		if want := []int64{1, 2, 3, 1, 2, 1}; !slices.Equal(order, want) {
			t.Errorf("served %v, want %v", order, want)
		}
	})
}
