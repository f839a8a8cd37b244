package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// Swept returns the axes of the sweep.
func (s *Spec) Swept() []Axis { return s.Axes[:len(s.Axes)-len(s.Repeated())] }

// Repeated returns the axes whose points are replicates.
func (s *Spec) Repeated() []Axis {
	if first := slices.IndexFunc(s.Axes, func(axis Axis) bool { return axis.Repeated }); first >= 0 {
		return s.Axes[first:]
	}
	return nil
}

// Points returns the number of combinations of all the axes; 1 without any.
func (s *Spec) Points() int { return combinations(s.Axes) }

// RepeatPoints returns how many neighbouring points are replicates of one point of the sweep.
func (s *Spec) RepeatPoints() int { return combinations(s.Repeated()) }

func combinations(axes []Axis) int {
	points := 1
	for _, axis := range axes {
		points *= axis.size
	}
	return points
}

// Cells returns a point's value on each axis: a bool, an int64, a float64 or a string.
func (s *Spec) Cells(point int) []any {
	cells := make([]any, len(s.Axes))
	for a, i := range s.coordinates(point) {
		cells[a] = s.Axes[a].cell(i)
	}
	return cells
}

// coordinates counts like an odometer: the last axis turns fastest.
func (s *Spec) coordinates(point int) []int {
	coordinates := make([]int, len(s.Axes))
	for a, axis := range slices.Backward(s.Axes) {
		coordinates[a], point = point%axis.size, point/axis.size
	}
	return coordinates
}

// at returns the document at one point. Short keys go first, so that sweeping
// params.node does not wipe out a swept params.node.max_w; and the policies' keys go last.
func (s *Spec) at(point int) *param.Value {
	root, coordinates := s.root, s.coordinates(point)
	order := make([]int, len(s.Axes))
	for a := range order {
		order[a] = a
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(s.Axes[a].Policy, s.Axes[b].Policy), cmp.Compare(len(s.Axes[a].path), len(s.Axes[b].path)))
	})
	for _, a := range order {
		root = withValue(root, s.Axes[a].path, s.Axes[a].value(coordinates[a]))
	}
	return root
}

func (s *Spec) typeOf(part string) reflect.Type {
	switch part {
	case "inputs":
		return s.Study.Inputs
	case "params":
		return s.Study.Params
	}
	return nil
}

func (s *Spec) decode(d *param.Decoder, part string, v *param.Value) any {
	target := reflect.New(s.typeOf(part)).Interface()
	d.Decode(part, v, s.root.Pos, target)
	return target
}

// samplePoints returns every point if there are at most limit. Otherwise it
// varies one axis at a time, over at most limit values of each; but over all the
// values of a written list that whole picks.
func (s *Spec) samplePoints(limit int, whole func(Axis) bool) []int {
	total := s.Points()
	points := map[int]bool{0: true, total - 1: true}
	if total <= limit {
		for point := range total {
			points[point] = true
		}
	}
	stride := total
	for _, axis := range s.Axes {
		stride /= axis.size
		count := min(axis.size, limit)
		if axis.written.Kind == param.List && whole(axis) {
			count = axis.size
		}
		for i := 1; i < count; i++ {
			points[stride*(i*(axis.size-1)/(count-1))] = true
		}
	}
	return slices.Sorted(maps.Keys(points))
}

// SampleTrials returns a trial of each policy at a few points that stand for the
// whole sweep: enough to read every input, and to meet every stage.
func (s *Spec) SampleTrials() []int {
	const limit = 24
	return s.trialsAt(s.samplePoints(limit, mayNameFiles))
}

func mayNameFiles(axis Axis) bool { return axis.shape == param.ShapeString }

// trialsAt returns each policy's trial with the first seed, at some points.
func (s *Spec) trialsAt(points []int) (trials []int) {
	for _, point := range points {
		for policy := range s.Policies {
			trials = append(trials, point*len(s.Seeds)*len(s.Policies)+policy)
		}
	}
	return trials
}

// AnyTools stands in for the workers' tools where they cannot be asked.
func AnyTools(*study.Tool) (string, error) { return "", nil }

func (s *Spec) checkPoints(d *param.Decoder) {
	const limit = 500
	for _, point := range s.samplePoints(limit, func(Axis) bool { return true }) {
		settings := s.settingsAt(d, point)
		if len(d.Problems) > 0 {
			continue
		}
		for i, policy := range s.Policies {
			if _, err := s.sampleGraph(settings, i, settings.params[i]); err != nil {
				d.Problems.Add(policy.pos, "policy "+policy.Name, "%v", err)
			}
		}
	}
}

// sampleGraph builds a policy's trial with the first seed, to be looked at and not run.
func (s *Spec) sampleGraph(at pointSettings, policy int, params any) (*study.Node, error) {
	return s.Study.Graph(study.Request{Inputs: at.inputs, Params: params, Policy: at.choices[policy], Seed: s.Seeds[0], Tools: AnyTools})
}

// pointSettings are the decoded inputs, and each policy's parameters and options, at one point.
type pointSettings struct {
	inputs  any
	params  []any
	choices []study.Choice
}

func (s *Spec) settingsAt(d *param.Decoder, point int) pointSettings {
	root := s.at(point)
	settings := pointSettings{inputs: s.decode(d, "inputs", root.Get("inputs"))}
	shared := s.decode(d, "params", root.Get("params"))
	for _, policy := range s.Policies {
		entry, params, choice := root.Get(policiesPart).Items[policy.item], shared, policy.choice
		if own := entry.Get(paramsPart); own != nil && own.Kind != param.Null {
			params = s.decode(d, "params", root.Get("params").Overlay(own))
		}
		if options := entry.Get(optionsPart); choice.Program != nil && options != s.root.Get(policiesPart).Items[policy.item].Get(optionsPart) {
			program := *choice.Program
			var err error
			program.Options, err = optionsJSON(options)
			d.Blame("policy "+policy.Name, options, err)
			choice.Program = &program
		}
		settings.params, settings.choices = append(settings.params, params), append(settings.choices, choice)
	}
	return settings
}
