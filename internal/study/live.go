package study

import (
	"errors"

	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/cloud"
)

// Live is a trial that acts on a real cloud. A workflow drives its job, and
// stores its verdict for that run alone: it is never batched, cached or recomputed.
type Live struct {
	Site    cloud.Site
	Stepper cloud.Stepper
	// Commands says that the job's actions have Work, so that its servers need workers.
	Commands bool
	// Context holds the files that the job's first Work finds.
	Context param.Files
	// Judge is the referee of the job's last state.
	Judge func(state []byte, detail bool) (Verdict, error)
}

// LiveStage stands for a study's live trials in their graphs.
type LiveStage struct{ stage *Stage[struct{}, Verdict] }

// NewLiveStage declares a LiveStage, with a name and a version as for NewStage.
func NewLiveStage(name string, version int) LiveStage {
	return LiveStage{NewStage(Evaluate, name, version, func(*Env, struct{}) (Verdict, error) {
		return Verdict{}, errors.New("the trial acted on a real cloud, and its result is missing from the store")
	})}
}

// Of returns what Definition.Plan returns for a live trial.
func (s LiveStage) Of(live *Live) Ref[Verdict] {
	ref := s.stage.Of(struct{}{})
	ref.node.Live = live
	return ref
}

// Distinguish gives a live trial, which shares nothing, the key of its number. It accepts any node, or nil.
func (n *Node) Distinguish(number int) {
	if n != nil && n.Live != nil {
		n.Key = hash(codec.Append(n.Key[:], &number, nil))
	}
}

// LiveOutput returns what to store for a live trial: the verdict on its job's
// last state or, if failure is not empty, that.
func (n *Node) LiveOutput(state []byte, failure string) []byte {
	if failure != "" {
		return (&Failure{StatusFailed, failure}).encode()
	}
	verdict, err := n.Live.Judge(state, n.detail)
	if err == nil {
		data, _ := n.Stage.encode(nil, verdict)
		return data
	}
	if rejection := AsFailure(err); rejection != nil {
		return rejection.encode()
	}
	return n.LiveOutput(nil, err.Error())
}
