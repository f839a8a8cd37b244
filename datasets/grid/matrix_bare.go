package grid

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/datasets"
)

// The published benchmarks that come with no size line have 32 jobs to a
// resource, and from 16 to 256 resources.
var benchmarkResources = []int{16, 32, 64, 128, 256}

const benchmarkJobsEach = 32

// fieldsOf splits a line of bare numbers. A comma is a decimal mark if something
// else parts the numbers, or if the option says so.
func fieldsOf(line string, decimalComma bool) []string {
	line, _, _ = strings.Cut(line, "# ") // with the space, so that a spreadsheet's #N/A is no comment
	line = strings.Trim(strings.ReplaceAll(line, `"`, ""), " \t\n,;#")
	separator := ""
	switch {
	case strings.Contains(line, ";"):
		separator = ";"
	case strings.Contains(line, "\t") && !strings.Contains(line, ",\t") && !strings.Contains(line, " "):
	case !decimalComma && strings.Contains(line, ","):
		separator = ","
	}
	fields := strings.Fields(line)
	if separator != "" {
		fields = strings.Split(line, separator)
	}
	for i, field := range fields {
		fields[i] = strings.Replace(strings.TrimSpace(field), ",", ".", 1)
	}
	return fields
}

// beginsWithNumbers tells Braun's layout from a table, which begins with a header.
func beginsWithNumbers(text []byte) bool {
	for line := range bytes.Lines(text) {
		fields := fieldsOf(string(line), false)
		if len(fields) == 0 {
			continue
		}
		return (line[0] == '\t' || !hasUnnamedCorner(line)) && !slices.ContainsFunc(fields, func(field string) bool {
			_, err := strconv.ParseFloat(field, 64)
			return err != nil
		})
	}
	return false
}

// bare is the numbers of a file, and the lines that they stand on.
type bare struct {
	numbers []float64
	first   int // numbers on the first line
	width   int // numbers on the second line, or 0
	odd     int // the first line after the second with another count, or 0
	// laterCommas says that commas part the second line, and the first has none.
	firstCommas, laterCommas bool
}

func (s MatrixSource) scanBare(ctx context.Context, text []byte) (bare, error) {
	var b bare
	number := 0
	for line := range strings.Lines(string(text)) {
		if number++; number%4096 == 0 && ctx.Err() != nil {
			return b, ctx.Err()
		}
		fields := fieldsOf(line, s.Decimal == "comma")
		switch {
		case len(fields) == 0:
		case b.first == 0:
			b.first, b.firstCommas = len(fields), strings.Contains(line, ",")
		case b.width == 0:
			b.width, b.laterCommas = len(fields), !b.firstCommas && strings.Count(line, ",") == len(fields)-1 && len(fields) > 1
		case b.odd == 0 && len(fields) != b.width:
			b.odd = number
		}
		for _, field := range fields {
			run, err := strconv.ParseFloat(field, 64)
			if err != nil || !(run >= 0 && run <= largest || math.IsInf(run, 1)) {
				return b, fmt.Errorf("%s, line %d: %.40q is not a run time; give a number from 0 to %g, or inf where the job cannot run",
					s.Path.Name, number, field, largest)
			}
			b.numbers = append(b.numbers, math.Abs(run))
		}
	}
	return b, nil
}

// size returns what the first line says, if it could be a size line: the counts
// of jobs and resources, and in some collections a third number.
func (b bare) size() (jobs, resources int, ok bool) {
	whole := func(x float64) bool { return x >= 1 && x <= math.MaxInt32 && x == math.Trunc(x) }
	if b.first < 2 || b.first > 3 || !whole(b.numbers[0]) || !whole(b.numbers[1]) {
		return 0, 0, false
	}
	return int(b.numbers[0]), int(b.numbers[1]), true
}

func (s MatrixSource) readBare(ctx context.Context, text []byte, note func(string)) (Matrix, error) {
	b, err := s.scanBare(ctx, text)
	if err != nil {
		return Matrix{}, err
	}
	rest, even := b.numbers[b.first:], b.odd == 0 && (b.width == b.first || b.width == 0)
	jobs, resources, sized := b.size()
	switch {
	case sized && len(rest) == jobs*resources:
		if even {
			datasets.Noter(s.Path, note)("the first line is taken as the size, %d jobs by %d resources, and not as a job", jobs, resources)
		}
		return unnamed(rest, resources), nil
	case sized && b.width != 0 && (b.width != b.first || b.laterCommas):
		hint := map[bool]string{true: "; if the comma is a decimal mark, set decimal: comma"}[b.laterCommas]
		return Matrix{}, fmt.Errorf("%s: the first line says %d jobs by %d resources, which is %d run times, and %d follow%s",
			s.Path.Name, jobs, resources, jobs*resources, len(rest), hint)
	case s.Resources != nil && len(b.numbers)%*s.Resources != 0:
		return Matrix{}, fmt.Errorf("%s: %d run times do not make whole jobs on %d resources", s.Path.Name, len(b.numbers), *s.Resources)
	case s.Resources != nil && (b.first == 1 || b.width == 0 || !even):
		return unnamed(b.numbers, *s.Resources), nil
	case b.width != b.first && b.width != 0:
		return Matrix{}, fmt.Errorf("%s: the first job has %d run times, and the second has %d", s.Path.Name, b.first, b.width)
	case !even:
		return Matrix{}, fmt.Errorf("%s, line %d: the count of run times is not %d, as on the lines before", s.Path.Name, b.odd, b.width)
	case b.first == 1:
		return s.shapeList(b.numbers, note)
	}
	return s.shapeRows(b, note), nil
}

// shapeList shapes run times that stand one to a line.
func (s MatrixSource) shapeList(runS []float64, note func(string)) (Matrix, error) {
	for _, resources := range benchmarkResources {
		if jobs := benchmarkJobsEach * resources; len(runS) == jobs*resources {
			datasets.Noter(s.Path, note)("with no size line, %d run times are taken as %d jobs by %d resources, as in the published benchmarks; the resources option sets another shape",
				len(runS), jobs, resources)
			return unnamed(runS, resources), nil
		}
	}
	return Matrix{}, fmt.Errorf("%s: %d run times stand one to a line, so the shape is unknown; "+
		"put the counts of jobs and resources on a first line, or write {path: %s, resources: COUNT}", s.Path.Name, len(runS), s.Path.Name)
}

// shapeRows shapes run times that stand a job to a line.
func (s MatrixSource) shapeRows(b bare, note func(string)) Matrix {
	labels, counting := make([]string, b.first), b.width > 0
	for i := range labels {
		labels[i], counting = strconv.Itoa(i), counting && b.numbers[i] == float64(i)
	}
	if counting {
		datasets.Noter(s.Path, note)("the first line counts from 0, and is taken as the resources' names")
		m := unnamed(b.numbers[b.first:], b.first)
		m.Resources = labels
		return m
	}
	m := unnamed(b.numbers, b.first)
	datasets.Noter(s.Path, note)("with no header or size line, each line is a job: %d jobs by %d resources", len(m.Jobs), len(m.Resources))
	return m
}
