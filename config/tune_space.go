package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	// A Kriging model of a few hundred points can learn no more than these.
	maxTunedKeys, maxChoices = 12, 40
	// largestEnd keeps every whole number of a range exact.
	largestEnd = 1e14
	// A range of durations that is this long is searched in whole seconds.
	wholeSecondsFrom = 100
)

// tuningColumns are those of the tuning table that the runner fills.
var tuningColumns = strings.Fields("point batch objective best_objective chosen within_limit study_objective")

// Range is the numbers that stand for a key's values: the values themselves, durations
// in seconds, or the positions in a list.
type Range struct {
	Low, High float64
	Step      float64 // 0 for any number
	Log       bool
	Unordered bool
}

// TunedKey is one key of a tuning's space.
type TunedKey struct {
	Key    string
	Column study.Column
	Range

	axis Axis // aimed at the tuned policy; it has values only if the key has a list
}

type spanEntry struct {
	From *param.Value `param:"from,required" doc:"the least value"`
	To   *param.Value `param:"to,required" doc:"the greatest value"`
	Log  bool         `param:"log" default:"false" doc:"search evenly in the logarithm"`
	Step *param.Value `param:"step" doc:"try only whole steps from the least value"`
}

// Value returns the value that a number stands for.
func (k TunedKey) Value(x float64) *param.Value {
	switch {
	case k.axis.value != nil:
		return k.axis.value(int(x))
	case k.IsDuration():
		return param.Text(param.FormatDuration(time.Duration(math.Round(x * float64(time.Second)))))
	}
	return param.Number(x)
}

// Cell returns that value as the key's column holds it.
func (k TunedKey) Cell(x float64) any { return k.cellOf(k.Value(x)) }

func (k TunedKey) cellOf(v *param.Value) any {
	k.axis.value = func(int) *param.Value { return v }
	return k.axis.cell(0)
}

// IsDuration reports whether the key's column is a duration in seconds.
func (k TunedKey) IsDuration() bool { return k.axis.shape == param.ShapeDuration }

// numberOf is the inverse of Value, and is NaN for a value outside the space.
func (k TunedKey) numberOf(v *param.Value) float64 {
	for i := range k.axis.size {
		if k.axis.cell(i) == k.cellOf(v) {
			return float64(i)
		}
	}
	x := cellNumber(k.cellOf(v))
	if k.axis.size > 0 || x < k.Low || x > k.High || k.Step > 0 && math.Abs(math.Remainder(x-k.Low, k.Step)) > k.Step*1e-9 {
		return math.NaN()
	}
	return x
}

func cellNumber(cell any) float64 {
	switch number := cell.(type) {
	case int64:
		return float64(number)
	case float64:
		return number
	}
	return math.NaN()
}

func (t *Tuning) readSpace(d *param.Decoder) {
	const section = tuneSection + "." + spacePart
	space := t.entry.Space
	if len(space.Fields) == 0 || len(space.Fields) > maxTunedKeys {
		d.Blame(section, space, fmt.Errorf("expected a map of 1 to %d keys, such as params.quantile: {from: 0.05, to: 0.95}", maxTunedKeys))
		return
	}
	choices := 0
	for _, field := range space.Fields {
		key, err := t.newKey(field.Key, field.Value)
		if err != nil {
			d.Problems.Add(field.Pos, section, "%q cannot be tuned: %v", field.Key, err)
			continue
		}
		if !t.readValues(d, section+"."+field.Key, &key) {
			continue
		}
		if key.Unordered {
			choices += key.axis.size
		}
		key.Column = t.columnFor(key)
		t.Keys = append(t.Keys, key)
	}
	if choices > maxChoices {
		d.Blame(section, space, fmt.Errorf("the lists have %d choices that are not numbers, and the limit is %d", choices, maxChoices))
		t.Keys = nil
	}
}

// newKey aims a key at the tuned policy alone.
func (t *Tuning) newKey(name string, written *param.Value) (key TunedKey, err error) {
	policy, own := t.entry.Policy, name
	if strings.HasPrefix(name, paramsPart+".") {
		own = policiesPart + "." + policy + "." + name
	} else if !strings.HasPrefix(name, policiesPart+".") {
		return key, fmt.Errorf("a key begins with params., policies.%[1]s.params. or policies.%[1]s.options.; the inputs are the same for every policy", policy)
	}
	key.Key = name
	if key.axis, err = t.spec.newAxis(own, false, written.Without([]string{"log"})); err != nil {
		return key, err
	}
	if key.axis.written = written; key.axis.Policy != policy {
		return key, fmt.Errorf("it belongs to %s, and the tuned policy is %s", key.axis.Policy, policy)
	}
	overlaps := func(other Axis) bool {
		shared := min(len(other.path), len(key.axis.path))
		return slices.Equal(other.path[:shared], key.axis.path[:shared])
	}
	if i := slices.IndexFunc(t.spec.Axes, overlaps); i >= 0 {
		return key, fmt.Errorf("%s is swept", t.spec.Axes[i].Key)
	}
	if i := slices.IndexFunc(t.Keys, func(other TunedKey) bool { return overlaps(other.axis) }); i >= 0 {
		return key, fmt.Errorf("%s sets it too", t.Keys[i].Key)
	}
	return key, nil
}

func (t *Tuning) readValues(d *param.Decoder, place string, key *TunedKey) bool {
	written := key.axis.written
	err := errors.New("expected a list of values, or {from:, to:}")
	switch written.Kind {
	case param.List:
		err = key.readList(written.Items)
	case param.Map:
		var entry spanEntry
		if !d.Decode(place, written, written.Pos, &entry) {
			return false
		}
		t.inferShape(key, entry)
		err = key.readSpan(entry)
	}
	d.Blame(place, written, err)
	return err == nil
}

// inferShape types a range whose key has no declared type. Whole ends mean whole numbers,
// unless they leave none between them, or the policy has a fraction there already.
func (t *Tuning) inferShape(key *TunedKey, entry spanEntry) {
	axis := &key.axis
	if axis.path[2] == paramsPart && axis.shape != param.ShapeString {
		return
	}
	if axis.shape = optionShape(axis.written.Without([]string{"log"})); axis.shape != param.ShapeInt || entry.Step != nil {
		return
	}
	present := t.present(*key)
	if present != nil && present.Kind == param.Float || cellNumber(key.cellOf(entry.To))-cellNumber(key.cellOf(entry.From)) < 2 {
		axis.shape = param.ShapeFloat
		return
	}
	t.notes = append(t.notes, fmt.Sprintf("tune: %s takes only whole numbers, as its ends are whole; for any number, write to: %s.0", key.Key, entry.To))
}

// readList sorts numbers and durations, since neighbours among them give like results.
func (k *TunedKey) readList(items []*param.Value) error {
	items = slices.Clone(items)
	k.Unordered = slices.ContainsFunc(items, func(v *param.Value) bool { return math.IsNaN(cellNumber(k.cellOf(v))) })
	if err := k.axis.readList(items); err != nil {
		return err
	}
	if !k.Unordered {
		slices.SortFunc(items, func(a, b *param.Value) int { return cmp.Compare(cellNumber(k.cellOf(a)), cellNumber(k.cellOf(b))) })
	}
	if k.High, k.Step = float64(len(items)-1), 1; len(items) < 2 {
		return errors.New("one value leaves nothing to search; give it to the policy instead")
	}
	return nil
}

func (k *TunedKey) readSpan(entry spanEntry) error {
	if k.axis.shape == param.ShapeString || k.axis.shape == param.ShapeBool {
		return errors.New("a range is of numbers or of durations; give any other values as a list")
	}
	from, fromErr := k.axis.exact(entry.From)
	to, toErr := k.axis.exact(entry.To)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	k.Low, k.High, k.Log = k.inUnits(from), k.inUnits(to), entry.Log
	switch {
	case k.Low >= k.High:
		return fmt.Errorf("from must be below to, found %s and %s", entry.From, entry.To)
	case k.Log && k.Low <= 0:
		return fmt.Errorf("a range with log: true begins above 0, found %s", entry.From)
	case max(-k.Low, k.High) > largestEnd:
		return fmt.Errorf("the ends of a range lie within ±%g", largestEnd)
	case entry.Step != nil:
		return k.readStep(entry, from, to)
	case k.axis.shape == param.ShapeInt,
		k.IsDuration() && k.High-k.Low >= wholeSecondsFrom && k.Low == math.Floor(k.Low) && k.High == math.Floor(k.High):
		k.Step = 1
	}
	return nil
}

// readStep ends the range at the last step that fits.
func (k *TunedKey) readStep(entry spanEntry, from, to *big.Rat) error {
	step, err := k.axis.exact(entry.Step)
	if err != nil {
		return err
	}
	span := new(big.Rat).Sub(to, from)
	if step.Sign() <= 0 || step.Cmp(span) > 0 {
		return rangeEntry{entry.From, entry.To, entry.Step}.neverLeads()
	}
	span.Quo(span, step)
	span.SetInt(new(big.Int).Quo(span.Num(), span.Denom()))
	k.Step, k.High = k.inUnits(step), k.inUnits(span.Add(from, span.Mul(span, step)))
	return nil
}

func (k TunedKey) inUnits(exact *big.Rat) float64 {
	if k.IsDuration() {
		exact = new(big.Rat).Quo(exact, big.NewRat(int64(time.Second), 1))
	}
	number, _ := exact.Float64()
	return number
}

// columnFor names the column as a sweep of the key would.
func (t *Tuning) columnFor(key TunedKey) study.Column {
	axis := key.axis
	if strings.HasPrefix(key.Key, paramsPart+".") {
		axis.Policy, axis.path = "", axis.path[2:]
	}
	column := (&Spec{Study: t.spec.Study}).columnFor(axis)
	column.Doc = strings.Replace(column.Doc, "swept "+axis.Key, "tuned "+key.Key, 1)
	for slices.Contains(tuningColumns, column.Name) || slices.ContainsFunc(t.Keys, func(other TunedKey) bool { return other.Column.Name == column.Name }) {
		column.Name = axis.path[0] + "_" + column.Name
	}
	return column
}

// present returns the value that the spec gives the policy for a key, or nil.
func (t *Tuning) present(key TunedKey) *param.Value {
	root, path := t.spec.root, key.axis.path
	settings := valueAt(root, path[:ownDepth])
	if path[2] == paramsPart && settings != nil && settings.Kind == param.Null {
		settings = nil
	}
	if path[2] == paramsPart {
		settings = root.Get(paramsPart).Overlay(settings)
	}
	return valueAt(settings, path[ownDepth:])
}

// Start returns the point at which the spec has the policy, or nil if that is outside the space.
func (t *Tuning) Start() (point []float64) {
	for _, key := range t.Keys {
		present := t.present(key)
		if present == nil || math.IsNaN(key.numberOf(present)) {
			return nil
		}
		point = append(point, key.numberOf(present))
	}
	return point
}
