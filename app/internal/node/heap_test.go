package node

import "testing"

func TestCollectorPercent(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		allocated, live uint64
		want            int
	}{
		{0, 5 * mb, 100}, {mb, 500 * mb, 100},
		{20 * mb, 0, 300}, {20 * mb, 5 * mb, 300}, {20 * mb, 19 * mb, 200}, {20 * mb, 50 * mb, 75}, {20 * mb, 500 * mb, 50},
	} {
		if got := collectorPercent(c.allocated, c.live); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
