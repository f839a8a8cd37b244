package carbon

import (
	"cmp"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/study"
)

// sources stand for the site's series. One that is not given is the zero Ref.
type sources struct {
	Series  [quantities]study.Ref[datasets.Series]
	Tariffs [quantities]tariff
}

// feed is a loaded series or a tariff.
type feed struct {
	datasets.Series
	tariff tariff
	given  bool
}

func (f feed) fixed() bool { return f.Constant || len(f.tariff) > 0 }

func (s sources) feeds(get func(study.Ref[datasets.Series]) datasets.Series) (feeds [quantities]feed) {
	for q, ref := range s.Series {
		feeds[q] = feed{datasets.Series{Constant: true, Values: []float64{0}}, s.Tariffs[q], len(s.Tariffs[q]) > 0}
		if ref.Given() {
			feeds[q].Series, feeds[q].given = get(ref), true
		}
	}
	return feeds
}

func (s sources) load(env *study.Env) [quantities]feed {
	return s.feeds(func(ref study.Ref[datasets.Series]) datasets.Series { return ref.Get(env) })
}

// siteZone returns the named zone, or else the first that a series has.
func siteZone(name string, feeds [quantities]feed) (*time.Location, error) {
	for _, f := range feeds {
		if f.Zone != "UTC" {
			name = cmp.Or(name, f.Zone)
		}
	}
	return datasets.LoadZone(name)
}

// finest returns the shortest step of the series, but at least a minute.
func finest(feeds [quantities]feed) time.Duration {
	step := forever
	for _, f := range feeds {
		if len(f.tariff) > 0 {
			step = min(step, f.tariff.step())
		} else if !f.Constant {
			step = min(step, f.Step, day)
		}
	}
	if step == forever {
		return defaultStep
	}
	return max(step.Truncate(time.Second), time.Minute)
}
