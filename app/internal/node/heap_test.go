package node

import "testing"

func TestCollectorPercent(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		busy bool
		live uint64
		want int
	}{
		{false, 5 * mb, 100}, {false, 500 * mb, 100},
		{true, 0, 500}, {true, 5 * mb, 500}, {true, 30 * mb, 200}, {true, 70 * mb, 75}, {true, 500 * mb, 50},
	} {
		if got := collectorPercent(c.busy, c.live); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
