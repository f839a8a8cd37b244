package forecast

import (
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel"
)

// blender asks the members for their forecasts of one series, and joins them.
type blender struct {
	group     *Group
	series    *describer
	recurrent Forecaster
	blend     *Blend
	kernels   *kernel.Set

	// pending are the opinions whose steps have not passed, and last is the latest origin.
	pending []lesson
	last    int
	record  extremes
}

// lesson is an opinion with the share of a day that it counts as.
type lesson struct {
	*opinion
	days float64
}

var allFolds = []int{0, 1, 2, 3, 4}

// opinions returns DeepAR's forecast, and the opinions on those of its steps that the
// regressions of some folds can speak of. Each is joined by its record's weights.
func (b *blender) opinions(past []float64, steps int, chosen []int) ([]Distribution, []*opinion, error) {
	ahead, err := b.recurrent(past, steps)
	l := b.group.Layout
	steps = min(steps, l.Reach)
	s := b.series.scene(past, steps)
	if err != nil || s == nil {
		return ahead, nil, err
	}
	var all []*opinion
	var features []float64
	inputs, width := make([]float32, steps*l.width()), l.width()
	for k := range steps {
		if s.dark(k) {
			continue
		}
		features, _ = s.features(features, k)
		standardize(l, inputs[len(all)*width:][:width], features, s.blind(k))
		all = append(all, &opinion{step: len(past) + k, record: b.blend.record(time.Duration(k)*s.Step, s.blind(k))})
	}
	if all == nil {
		return ahead, nil, nil
	}
	for _, fold := range chosen {
		network := &b.group.Networks[fold]
		outputs := network.Predict(b.kernels, inputs[:len(all)*width])
		for j, o := range all {
			for i := range knots {
				o.quantiles[networksMember][i] += float64(outputs[j*network.Outputs()+i]) / float64(len(chosen))
			}
		}
	}
	weights := map[*Record][members]float64{}
	for j, o := range all {
		b.complete(o, s, inputs[j*width:], chosen, ahead[o.step-len(past)])
		if _, ok := weights[o.record]; !ok {
			weights[o.record] = o.record.weights(b.lean())
		}
		o.join(weights[o.record])
	}
	return ahead, all, nil
}

// lean is the prior's preference for DeepAR. With nothing but their own past to read, the
// regressions have to earn their weight.
func (b *blender) lean() float64 { return 4 * indicator(len(b.group.Layout.Variables) == 0) }

// complete adds the other members to an opinion that has the networks' standard scores, and puts all in the series' unit.
func (b *blender) complete(o *opinion, s *scene, inputs []float32, chosen []int, recurrent Distribution) {
	k, q, target := o.step-s.origin, &o.quantiles, b.group.Layout.Target
	slices.Sort(q[networksMember][:])
	q[ridgeMember] = q[networksMember]
	if ridge := &b.group.Ridges[k/s.Steps(time.Hour)][int(indicator(s.blind(k)))]; ridge.Folds[0] != nil {
		centre := ridge.predict(inputs, chosen)
		for i, miss := range ridge.Errors {
			q[ridgeMember][i] = centre + miss
		}
	}
	for i := range knots {
		for _, m := range [...]int{ridgeMember, networksMember} {
			q[m][i] = s.decode(k, target.Mean+target.Spread*min(max(q[m][i], -2*maxCovariate), 2*maxCovariate))
			if s.scaling.Log {
				q[m][i] = max(0, q[m][i])
			}
		}
		q[recurrentMember][i] = recurrent.Quantile(float64(i) / (knots - 1))
	}
}

// lessons shares some days among the opinions of each record. It keeps about one an hour.
func (b *blender) lessons(all []*opinion, days float64) (lessons []lesson) {
	counts, hour := map[*Record]float64{}, b.series.Steps(time.Hour)
	for j := 0; j < len(all); j += hour {
		counts[all[j].record]++
	}
	for j := 0; j < len(all); j += hour {
		lessons = append(lessons, lesson{all[j], days / counts[all[j].record]})
	}
	return lessons
}

// learn takes the lessons whose steps are among some values, and returns the others.
func (b *blender) learn(lessons []lesson, values []float64) []lesson {
	return slices.DeleteFunc(lessons, func(l lesson) bool {
		if y := at(values, l.step); !math.IsNaN(y) {
			l.learn(y, l.days, b.group.Layout.Solar)
		}
		return l.step < len(values)
	})
}

// rehearse teaches the blend on origins of the training period, with members that were not
// trained on them: on DeepAR's held-out days, by the regressions of the origin's fold.
func (b *blender) rehearse(host Host, stride time.Duration, blockDays int) error {
	t := b.series.Target
	var origins []int
	days := map[int]bool{}
	for _, origin := range pastOrigins(t, stride) {
		if age := (t.Len() - 1 - origin) / t.season(); age%heldOutEvery == 1 && age < heldOutEvery*rehearsals/len(b.group.Targets) && origin >= warmUpDays*t.season() {
			origins, days[age] = append(origins, origin), true
		}
	}
	count := min(len(origins), rehearsals)
	for i := count - 1; i >= 0; i-- {
		origin := origins[i*len(origins)/count]
		_, all, err := b.opinions(t.Values[:origin], b.group.Layout.Reach, []int{foldOf(t, origin, blockDays)})
		if err != nil {
			return err
		}
		b.learn(b.lessons(all, float64(len(days))/float64(count)), t.Values)
	}
	return host.Context().Err()
}

// forecast is a Forecaster.
func (b *blender) forecast(past []float64, steps int) ([]Distribution, error) {
	b.pending = b.learn(b.pending, past)
	ahead, all, err := b.opinions(past, steps, allFolds)
	if err != nil {
		return nil, err
	}
	lowest, highest := b.record.limits(past, b.group.Layout.Solar)
	stretches := map[*Record]float64{}
	for _, o := range all {
		if _, ok := stretches[o.record]; !ok {
			stretches[o.record] = o.record.stretch()
		}
		values, median := o.joined, o.joined[knots/2]
		for i, y := range values {
			values[i] = median + stretches[o.record]*(y-median)
		}
		ahead[o.step-len(past)] = within(values, lowest, highest)
	}
	if days := min(1, float64(len(past)-b.last)/float64(b.series.season())); days > 0 {
		b.pending, b.last = append(b.pending, b.lessons(all, days)...), len(past)
	}
	return ahead, nil
}
