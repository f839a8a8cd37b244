package config

import (
	"errors"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// Rewrite changes a spec after its overrides, and before its study reads it. It turns an input that
// is no file into one, which it may add to the disk's Bound.
type Rewrite func(root *param.Value, s *study.Study, disk *param.Disk) (*param.Value, error)

// rewrite applies each Rewrite in turn, and reports whether all succeeded.
func (s *Spec) rewrite(d *param.Decoder, rewrites []Rewrite) bool {
	for _, rewrite := range rewrites {
		root, err := rewrite(s.root, s.Study, s.binder.(*param.Disk))
		if problems, placed := errors.AsType[param.Problems](err); placed {
			d.Problems = append(d.Problems, problems...)
		} else {
			d.Blame("", s.root, err)
		}
		if err != nil {
			return false
		}
		s.root = root
	}
	return true
}
