package links

import (
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"shorturl/kv"
)

func entryOf(code string, size int) *entry {
	return &entry{link: kv.Link{ID: 7, Code: code, Settings: kv.Settings{URL: strings.Repeat("x", size)}}, readAt: time.Unix(1, 2)}
}

func TestShelfNeverKeepsAnEarlierLink(t *testing.T) {
	s := newShelf(1 << 20)
	for _, size := range []int{10, 900, 5, 2000, 20} {
		want := entryOf("code", size)
		if s.put(want); size > 1024 {
			want = nil
		}
		if got := s.get("code"); !reflect.DeepEqual(got, want) {
			t.Fatalf("after a link of %d bytes the shelf has %+v", size, got)
		}
	}
}

func TestAScanDoesNotFlushAFullShelf(t *testing.T) {
	s := newShelf(1 << 20)
	ask := func(code string) (hit bool) {
		if hit = s.get(code) != nil; !hit && s.admits(code) {
			s.put(entryOf(code, 200))
		}
		return hit
	}
	scan := func(name string) {
		for i := range 20_000 {
			ask(name + strconv.Itoa(i))
		}
	}
	if ask("first") || !ask("first") {
		t.Error("a code was kept off a shelf with room")
	}
	scan("filling")
	for i := range 100 {
		code := "hot" + strconv.Itoa(i)
		if hits := [...]bool{ask(code), ask(code), ask(code)}; hits != [...]bool{false, false, true} {
			t.Fatalf("%s was not taken at exactly its second miss", code)
		}
	}
	scan("flushing")
	for i := range 100 {
		if !ask("hot" + strconv.Itoa(i)) {
			t.Fatalf("the scan flushed hot%d", i)
		}
	}
}

func TestOnlyWhatIsOnTheShelfTakesItsRoom(t *testing.T) {
	for name, after := range map[string]func(*shelf){
		"replaced": func(*shelf) {},
		"removed":  func(s *shelf) { s.remove("code") },
		"outgrown": func(s *shelf) { s.put(entryOf("code", 2000)) },
		"cleared":  (*shelf).clear,
	} {
		s := newShelf(1 << 19)
		for range 1200 {
			s.put(entryOf("code", 400))
			after(s)
		}
		if !s.admits("other") {
			t.Errorf("a link that was %s again and again has filled the shelf", name)
		}
	}
}
