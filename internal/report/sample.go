package report

import (
	"errors"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/study"
)

const (
	// Detail tables have no index, so finding a trial means reading the IDs before
	// it. A point that seems to lie deeper than nearRows is not chosen, and no
	// search goes past farRows.
	nearRows = 1 << 19
	farRows  = 1 << 22
)

// middle returns the point that stands for the sweep: the middle value of each key
// with numbers, whose ends tend to be extremes, and the first value of any other.
func (c *comparison) middle() int {
	point := 0
	for _, key := range c.keys {
		if key.numeric() {
			point = key.moved(point, key.size/2)
		}
	}
	if !slices.ContainsFunc(c.standings(point, nil), func(s standing) bool { return s.best }) {
		return c.survey.first
	}
	return point
}

// sample is the trials that the study's pictures show: one seed's, at one point.
type sample struct {
	*comparison
	point int
	// run holds the seed, and the value of each repeated key.
	run []string
	// ids holds the policy of each trial that is drawn.
	ids    map[string]int
	tables map[string]*detail
}

// detail is a detail table, and where the sample's trials lie in it.
type detail struct {
	*table
	parts []part
}

type part struct {
	policy   int
	from, to int64
}

func (c *comparison) takeSample(trials *table, point int) *sample {
	for _, picture := range c.Pictures {
		if t, _ := c.Table(picture.Table); float64(t.Rows)*float64(point)/float64(c.points) > nearRows {
			point = c.survey.first
		}
	}
	s := &sample{comparison: c, point: point, ids: map[string]int{}, tables: map[string]*detail{}}
	var row int64
	if c.Finished == c.Trials {
		row = int64(point * c.Runs() * len(c.Policies))
	}
	drawn, status := c.drawn(), trials.column("status")
	for ; row < trials.Rows; row++ {
		here := !slices.ContainsFunc(c.keys, func(key sweptKey) bool {
			return trials.column(key.Name).text(row) != key.text(c.row(point, 0, 0))
		})
		run := []string{trials.column("seed").text(row)}
		for _, axis := range c.Repeat {
			run = append(run, trials.column(axis.Column).text(row))
		}
		if len(s.ids) > 0 && (!here || !slices.Equal(run, s.run)) {
			break
		}
		if policy := slices.Index(c.Policies, trials.column("policy").text(row)); here && status.is(row, string(study.StatusOK)) && slices.Contains(drawn, policy) {
			s.run, s.ids[trials.column("trial_id").text(row)] = run, policy
		}
	}
	return s
}

func (s *sample) description() string {
	var settings []string
	if len(s.keys) > 0 {
		settings = append(settings, s.settings(s.point, -1))
	}
	for i, axis := range s.Repeat {
		settings = append(settings, plain(axis.Column)+" = "+shortened(s.run[1+i], 60))
	}
	if settings == nil {
		return "seed " + s.run[0]
	}
	return "seed " + s.run[0] + ", at " + strings.Join(settings, ", ")
}

// detail opens a table once. The sample's trials are neighbours in it.
func (s *sample) detail(name string) (*detail, error) {
	if d := s.tables[name]; d != nil {
		return d, nil
	}
	t, err := openTable(s.folder, s.Manifest, name)
	if err != nil {
		return nil, err
	}
	d, ids := &detail{table: t}, t.column("trial_id")
	s.tables[name] = d
	for from, to := int64(0), int64(0); from < t.Rows && t.err == nil && len(d.parts) < len(s.ids); from = to {
		id := ids.text(from)
		policy, wanted := s.ids[id]
		if !wanted && (from > farRows || len(d.parts) > 0 && len(s.Policies) <= len(policyColors)) {
			break
		}
		for to = from + 1; to < t.Rows && ids.is(to, id); {
			to++
		}
		if wanted {
			d.parts = append(d.parts, part{policy, from, to})
		}
	}
	return d, nil
}

func (s *sample) close() (err error) {
	for _, t := range s.Tables {
		if d := s.tables[t.Name]; d != nil {
			err = errors.Join(err, d.close())
		}
	}
	return err
}
