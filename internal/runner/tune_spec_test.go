package runner

import (
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/diff"
)

func TestATunedFolderHasItsSpecAndItsChoice(t *testing.T) {
	b := newBench(t)
	_, before := b.tune(head + "tune: {policy: high, space: {params.offset: [0.5, 1]}}")
	_, after := b.tune(head + "tune: {policy: high, space: {params.offset: [0.25, 1]}}")
	want := []diff.Difference{{Key: "tune.space.params.offset", A: "[0.5, 1]", B: "[0.25, 1]"}, {Key: "tuned.params.offset", A: "0.5", B: "0.25"}}
	if got := must(diff.Folders(before, after)).Spec; !slices.Equal(got, want) {
		t.Errorf("the specs differ in %v", got)
	}
}
