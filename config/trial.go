package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// Trials returns the number of trials. They are numbered by point, then seed,
// then policy, so that neighbours share an instance.
func (s *Spec) Trials() int { return s.Points() * len(s.Seeds) * len(s.Policies) }

// Trial is one policy with one seed at one point of the swept and repeated keys.
type Trial struct {
	Point  int
	Policy int // a position in Spec.Policies
	Seed   int64
	// Last is the last stage of the trial's graph. It is nil, and Err says why,
	// at a combination of values that the study refuses.
	Last *study.Node
	Err  error
	// External says that the trial runs a program or a solver.
	External bool
}

// Cursor builds the graphs of a spec's trials. It is quickest in order, and
// serves one goroutine.
type Cursor struct {
	spec  *Spec
	tools study.Tools
	asked bool // whether the trial being built has asked for a tool

	point    int
	settings pointSettings
	err      error
	idPoint  int
	idPrefix []byte
}

// Cursor returns a new Cursor.
func (s *Spec) Cursor(tools study.Tools) *Cursor {
	c := &Cursor{spec: s, point: -1, idPoint: -1}
	c.tools = func(tool *study.Tool) (string, error) {
		c.asked = true
		return tools(tool)
	}
	return c
}

// At returns the trial with a number.
func (c *Cursor) At(number int) Trial {
	s := c.spec
	policies, seeds := len(s.Policies), len(s.Seeds)
	seed := number / policies % seeds
	trial := Trial{Point: number / policies / seeds, Policy: number % policies, Seed: s.Seeds[seed]}
	if trial.Point != c.point {
		d := &param.Decoder{Binder: s.binder}
		c.point, c.settings = trial.Point, s.settingsAt(d, trial.Point)
		for i := range d.Problems {
			d.Problems[i].Pos = param.Pos{}
		}
		c.err = d.Problems.Err()
	}
	if trial.Err = c.err; c.err != nil {
		return trial
	}
	c.asked = false
	choice := c.settings.choices[trial.Policy]
	if choice.Program != nil {
		program := *choice.Program
		program.Seed, choice.Program = trial.Seed, &program
		if !s.Policies[trial.Policy].entry.Reuse {
			program.RunsOn.Environment, _ = c.tools(study.Environment) // it is never missing
		}
	}
	trial.Last, trial.Err = s.Study.Graph(study.Request{
		Inputs: c.settings.inputs, Params: c.settings.params[trial.Policy], Policy: choice, Seed: trial.Seed,
		Detail: s.detail == "all" || s.detail == "first-seed" && seed == 0, Tools: c.tools,
	})
	trial.Last.Distinguish(number)
	trial.External = c.asked || choice.Program != nil
	return trial
}

// ID returns a trial's trial_id: a hash of its point's values, its policy's name
// and its seed, which therefore survives a wider or reordered sweep.
func (c *Cursor) ID(trial Trial) string {
	if trial.Point != c.idPoint {
		var pairs []string
		for a, cell := range c.spec.Cells(trial.Point) {
			pairs = append(pairs, fmt.Sprintf("%q=%#v", c.spec.Axes[a].Key, cell))
		}
		slices.Sort(pairs)
		c.idPoint, c.idPrefix = trial.Point, fmt.Append(nil, pairs)
	}
	identity := strconv.AppendQuote(c.idPrefix, c.spec.Policies[trial.Policy].Name)
	sum := sha256.Sum256(strconv.AppendInt(identity, trial.Seed, 10))
	return hex.EncodeToString(sum[:10])
}
