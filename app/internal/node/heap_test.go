package node

import "testing"

func TestCollectorPercent(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		busy          bool
		live, scanned uint64
		want          int
	}{
		{false, 5 * mb, mb, 150}, {false, 40 * mb, mb, 10}, {false, 500 * mb, 300 * mb, 50},
		{true, 0, 0, 500}, {true, 5 * mb, mb, 500}, {true, 50 * mb, 5 * mb, 60}, {true, 4000 * mb, 5 * mb, 10}, {true, 500 * mb, 400 * mb, 70},
	} {
		if got := collectorPercent(c.busy, c.live, c.scanned); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
