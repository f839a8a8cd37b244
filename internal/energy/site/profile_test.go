package site

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestAProfileAgreesWithACountOfEachInstant(t *testing.T) {
	const siteNodes, end = 6, 60
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var p Profile
		p.Reset(siteNodes)
		var busy [end]int
		for range 40 {
			window := Span{time.Duration(random.IntN(end)), time.Duration(random.IntN(end))}
			work, nodes := time.Duration(random.IntN(20)), 1+random.IntN(siteNodes)
			var want Spans
			for at := window.Start; at < window.End && want.After(0) < work; at++ {
				if busy[at]+nodes > siteNodes {
					continue
				}
				busy[at] += nodes
				if len(want) > 0 && want.End() == at {
					want[len(want)-1].End++
				} else {
					want = append(want, SpanFrom(at, 1))
				}
			}
			got := p.AppendFree(nil, window, work, nodes)
			if random.IntN(2) == 0 {
				p.Take(nodes, got...)
			} else {
				got = p.TakeFree(nil, window, work, nodes)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%d nodes for %d within %d get %d, want %d", nodes, work, window, got, want)
			}
		}
	}
}
