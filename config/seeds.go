package config

import (
	"errors"
	"fmt"

	"github.com/wattflow/wattflow/internal/base/param"
)

type seedsEntry struct {
	Count int     `param:"count,short" min:"1" doc:"run seeds 1 to this"`
	List  []int64 `param:"list,short" doc:"run these seeds"`
}

func (e seedsEntry) Validate() error {
	if (e.Count == 0) == (len(e.List) == 0) {
		return errors.New("give a count, or a list of one seed or more")
	}
	seen := make(map[int64]bool, len(e.List))
	for _, seed := range e.List {
		if seen[seed] {
			return fmt.Errorf("seed %d is given twice", seed)
		}
		seen[seed] = true
	}
	return nil
}

func (e seedsEntry) count() int { return max(e.Count, len(e.List), 1) }

func (e seedsEntry) values() []int64 {
	if len(e.List) > 0 {
		return e.List
	}
	seeds := make([]int64, e.count())
	for i := range seeds {
		seeds[i] = int64(i + 1)
	}
	return seeds
}

// resolveSeeds writes 1 to N as N, so that both spellings are one experiment.
func resolveSeeds(seeds []int64) *param.Value {
	counted := len(seeds) > 1
	for i, seed := range seeds {
		counted = counted && seed == int64(i+1)
	}
	if counted {
		return param.Whole(int64(len(seeds)))
	}
	list := &param.Value{Kind: param.List}
	for _, seed := range seeds {
		list.Items = append(list.Items, param.Whole(seed))
	}
	return list
}
