package config

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// The two parts of a spec that hold axes.
const (
	sweepSection  = "sweep"
	repeatSection = "repeat"
)

// Axis is one swept or repeated key.
type Axis struct {
	Key string
	// Column holds the key's value in the tables.
	Column study.Column
	// Repeated says that the values are replicates, which the summary pools.
	Repeated bool
	// Policy names the one policy that the key belongs to. It is empty for a key of them all.
	Policy string

	path    []string
	shape   param.Shape
	written *param.Value
	size    int
	value   func(i int) *param.Value
}

// Size returns the number of values.
func (a Axis) Size() int { return a.size }

// Text returns the i-th value as a spec writes it.
func (a Axis) Text(i int) string { return a.value(i).String() }

func (a Axis) section() string {
	if a.Repeated {
		return repeatSection
	}
	return sweepSection
}

func (a Axis) participle() string {
	if a.Repeated {
		return "repeated"
	}
	return "swept"
}

type rangeEntry struct {
	From *param.Value `param:"from,required" doc:"the first value"`
	To   *param.Value `param:"to,required" doc:"the last value, if a step lands on it"`
	Step *param.Value `param:"step,required" doc:"the distance between values; between dates, also 1w, 1mo or 1y"`
}

func (e rangeEntry) neverLeads() error {
	return fmt.Errorf("a step of %s never leads from %s to %s", e.Step, e.From, e.To)
}

var errLongRange = fmt.Errorf("the range has too many values: the limit is ten million (%d) trials", maxTrials)

// reservedColumns are the columns of trials and summary that the runner fills.
var reservedColumns = strings.Fields(`trial_id study policy seed status error hindsight metric n mean sd ci_low ci_high
	diff diff_ci_low diff_ci_high pairs wins ties losses p_value p_holm note`)

func (s *Spec) readAxes(d *param.Decoder, section string, written *param.Value) {
	if written == nil || written.Kind == param.Null {
		return
	}
	if written.Kind != param.Map {
		d.Blame(section, written, errors.New("expected a map, such as params.quantile: [0.1, 0.5]"))
	}
	for _, field := range written.Fields {
		axis, err := s.newAxis(field.Key, section == repeatSection, field.Value)
		if err != nil {
			d.Problems.Add(field.Pos, section, "%q cannot be %s: %v", field.Key, axis.participle(), err)
			continue
		}
		if slices.ContainsFunc(s.Swept(), func(swept Axis) bool { return swept.Key == axis.Key }) {
			d.Problems.Add(field.Pos, section, "%s is also swept; sweep it to compare its values, or repeat it to pool them", field.Key)
			continue
		}
		if axis.readValues(d) {
			s.Axes = append(s.Axes, axis)
		}
	}
}

// newAxis finds what a dotted key names, and its type and column. It does not read the values.
func (s *Spec) newAxis(key string, repeated bool, written *param.Value) (Axis, error) {
	axis := Axis{Key: key, Repeated: repeated, path: strings.Split(key, "."), written: written}
	root := s.typeOf(axis.path[0])
	switch {
	case len(axis.path) < 2 || slices.Contains(axis.path, "") || root == nil && axis.path[0] != policiesPart:
		return axis, fmt.Errorf("a key is dotted and begins with params., inputs. or policies.NAME.; %s", param.Suggest(key, s.sweepableKeys()))
	case root != nil:
		axis.shape = param.ShapeAt(root, axis.path[1:])
	case repeated:
		return axis, errors.New("a policy's settings are not replicates of each other; sweep it to compare them")
	default:
		if err := s.aimAtPolicy(&axis); err != nil {
			return axis, err
		}
	}
	axis.Column = s.columnFor(axis)
	return axis, nil
}

func (s *Spec) aimAtPolicy(axis *Axis) (err error) {
	if axis.path, err = policyPath(policyNames(s.root), axis.Key); err != nil {
		return err
	}
	if err := checkOwnKey(s.root, axis.path); err != nil {
		return err
	}
	axis.Policy, axis.shape = valueAt(s.root, axis.path[:2]).Short("name"), optionShape(axis.written)
	if axis.path[2] == paramsPart {
		axis.shape = param.ShapeAt(s.Study.Params, axis.path[ownDepth:])
	}
	return nil
}

func (s *Spec) sweepableKeys() []string {
	var keys []string
	for _, part := range []string{"inputs", "params"} {
		for _, entry := range param.Describe(part, s.typeOf(part)) {
			if strings.Count(entry.Key, ".") == 1 {
				keys = append(keys, entry.Key)
			}
		}
	}
	return keys
}

// columnFor drops the key's first part, unless another column has that name. A policy's key gives NAME_KEY.
func (s *Spec) columnFor(axis Axis) study.Column {
	column := study.Column{Name: strings.Join(axis.path[1:], "_"), Type: study.TypeText, Doc: "the " + axis.participle() + " " + axis.Key}
	if axis.Policy != "" {
		column.Name = axis.Policy + "_" + strings.Join(axis.path[ownDepth:], "_")
	}
	switch axis.shape {
	case param.ShapeBool:
		column.Type = study.TypeBool
	case param.ShapeInt:
		column.Type = study.TypeInt
	case param.ShapeFloat:
		column.Type = study.TypeFloat
	case param.ShapeDuration:
		column.Type, column.Name, column.Doc = study.TypeFloat, column.Name+"_s", column.Doc+", in seconds"
	}
	for slices.Contains(reservedColumns, column.Name) || s.Study.Metric(column.Name) >= 0 || strings.HasPrefix(column.Name, study.OwnPrefix) ||
		slices.ContainsFunc(s.Axes, func(other Axis) bool { return other.Column.Name == column.Name }) {
		column.Name = axis.path[0] + "_" + column.Name
	}
	return column
}

// ColumnsIn returns the columns of some axes for a detail table, where a name that the table
// has already keeps its key's first part.
func ColumnsIn(table study.Schema, axes []Axis) []study.Column {
	var columns []study.Column
	for _, axis := range axes {
		column := axis.Column
		for slices.ContainsFunc(slices.Concat(table.Columns, columns), func(other study.Column) bool { return other.Name == column.Name }) {
			column.Name = axis.path[0] + "_" + column.Name
		}
		columns = append(columns, column)
	}
	return columns
}

func (a *Axis) readValues(d *param.Decoder) bool {
	key, written := a.section()+"."+a.Key, a.written
	var err error
	switch written.Kind {
	case param.List:
		err = a.readList(written.Items)
	case param.Map:
		var entry rangeEntry
		if !d.Decode(key, written, written.Pos, &entry) {
			return false
		}
		if a.shape == param.ShapeString && entry.From.Kind == param.String {
			err = a.readDates(entry)
		} else {
			err = a.readRange(entry)
		}
	default:
		err = errors.New("expected a list of values, or {from:, to:, step:}")
	}
	d.Blame(key, written, err)
	return err == nil
}

func (a *Axis) readList(items []*param.Value) error {
	a.size, a.value = len(items), func(i int) *param.Value { return items[i] }
	if len(items) == 0 {
		return errors.New("the list is empty")
	}
	seen := make(map[any]bool, len(items))
	for i, item := range items {
		if item.Kind == param.Null {
			return fmt.Errorf("item %d of the list is null", i+1)
		}
		if seen[a.cell(i)] {
			return fmt.Errorf("the value %s is given twice", item)
		}
		seen[a.cell(i)] = true
	}
	return nil
}

// readRange counts in exact fractions, so that steps of 0.1 give 0.3 and reach 1.
func (a *Axis) readRange(entry rangeEntry) error {
	from, fromErr := a.exact(entry.From)
	to, toErr := a.exact(entry.To)
	step, stepErr := a.exact(entry.Step)
	if err := errors.Join(fromErr, toErr, stepErr); err != nil {
		return err
	}
	span := new(big.Rat).Sub(to, from)
	if step.Sign() == 0 || span.Sign()*step.Sign() < 0 {
		return entry.neverLeads()
	}
	span.Quo(span, step)
	steps := new(big.Int).Quo(span.Num(), span.Denom())
	if !steps.IsInt64() || steps.Int64() >= maxTrials {
		return errLongRange
	}
	a.size = int(steps.Int64()) + 1
	a.value = func(i int) *param.Value {
		x := big.NewRat(int64(i), 1)
		x.Add(x.Mul(x, step), from)
		number, _ := x.Float64()
		value := param.Number(number)
		if a.shape == param.ShapeDuration {
			value = param.Text(param.FormatDuration(time.Duration(x.Num().Int64())))
		}
		value.Pos = a.written.Pos
		return value
	}
	return nil
}

func (a *Axis) exact(v *param.Value) (*big.Rat, error) {
	if a.shape == param.ShapeDuration {
		duration, err := v.Duration()
		return big.NewRat(int64(duration), 1), err
	}
	if a.shape == param.ShapeInt {
		whole, err := v.Int()
		return big.NewRat(whole, 1), err
	}
	number, err := v.Float()
	if err != nil {
		return nil, err
	}
	exact, _ := new(big.Rat).SetString(param.Number(number).Text)
	return exact, nil
}

// cell returns the i-th value as its column holds it. A value of the wrong type,
// which validation reports, stays text.
func (a *Axis) cell(i int) any {
	v := a.value(i)
	var cell any
	var err error
	switch a.shape {
	case param.ShapeBool:
		cell, err = v.Bool()
	case param.ShapeInt:
		cell, err = v.Int()
	case param.ShapeFloat:
		cell, err = v.Float()
	case param.ShapeDuration:
		var duration time.Duration
		duration, err = v.Duration()
		cell = duration.Seconds()
	}
	if cell == nil || err != nil {
		return v.String()
	}
	return cell
}

func resolveAxes(axes []Axis) *param.Value {
	section := &param.Value{Kind: param.Map}
	for _, axis := range axes {
		section = section.With([]string{axis.Key}, axis.written)
	}
	return section
}
