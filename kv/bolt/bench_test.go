package bolt

import (
	"flag"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"shorturl/kv"
)

var benchLinks = flag.Int("links", 100_000, "how many links the benchmarks' store holds")

func BenchmarkStore(b *testing.B) {
	s, links := newStore(b), *benchLinks
	fill(b, s, 1, links)
	reportSize := func(b *testing.B) {
		info, err := os.Stat(s.file.path)
		must(b, err)
		b.ReportMetric(float64(info.Size())/float64(links), "file-B/link")
	}
	anyCode := func() string { return codeOf(1 + rand.IntN(links)) }

	b.Run("Resolve", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			_, err := s.Resolve(b.Context(), anyCode())
			must(b, err)
		}
		reportSize(b)
	})
	v := newVisitor()
	b.Run("AddVisits", func(b *testing.B) {
		const size = 6000
		for range 2 * sweepSteps {
			must(b, s.AddVisits(b.Context(), v.batch(size, links)))
		}
		b.ReportAllocs()
		for b.Loop() {
			b.StopTimer()
			batch := v.batch(size, links)
			b.StartTimer()
			must(b, s.AddVisits(b.Context(), batch))
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/visit")
		reportSize(b)
	})
	b.Run("GetWithFullJournal", func(b *testing.B) {
		for b.Loop() {
			_, err := s.Get(b.Context(), anyCode())
			must(b, err)
		}
	})
	b.Run("List", func(b *testing.B) {
		for b.Loop() {
			_, err := s.List(b.Context(), kv.LinkQuery{Scope: kv.Scope{TenantID: kv.DefaultTenantID}, Limit: 50, ScanLimit: 50})
			must(b, err)
		}
	})
	for _, size := range []int{1, 64, 1000} {
		b.Run("Create/"+strconv.Itoa(size), func(b *testing.B) {
			for b.Loop() {
				fill(b, s, links+1, size)
				links += size
			}
			b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "links/s")
		})
	}
}
