package links

import (
	"strconv"
	"testing"
)

func TestDoorkeeperAdmitsOnlyRepeatsToAFullCache(t *testing.T) {
	d := newDoorkeeper()
	if !d.admits("first") {
		t.Error("a code was kept out of a cache with room")
	}
	d.full.Store(true)
	for i := range 1000 {
		if code := strconv.Itoa(i); d.admits(code) || !d.admits(code) {
			t.Fatalf("code %s was not admitted on exactly its second miss", code)
		}
	}
}
