package datasets

import (
	"math"
	"time"
)

// SeriesSummary describes a series as a study gets it.
type SeriesSummary struct {
	Name     string    `json:"name"`
	Unit     string    `json:"unit"`
	FileUnit string    `json:"file_unit,omitempty"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	DaysZone string    `json:"days_zone"`
	StepS    float64   `json:"step_s"`
	Steps    int       `json:"steps"`
	Missing  int       `json:"missing"`
	Gaps     int       `json:"gaps"`
	// LongestGapS is 0 if nothing is missing.
	LongestGapS float64 `json:"longest_gap_s"`
	Min         float64 `json:"min"`
	Mean        float64 `json:"mean"`
	Max         float64 `json:"max"`
	// EnergyKWh is the sum over the known steps, for a series in watts.
	EnergyKWh *float64 `json:"energy_kwh,omitempty"`
	// Sketch is the whole series in bars, and DaySketch its mean by hour of the day.
	Sketch    string `json:"sketch"`
	DaySketch string `json:"day_sketch"`
}

// Summarise describes a series that is not constant.
func Summarise(s Series) SeriesSummary {
	gaps := s.gaps()
	sum := SeriesSummary{
		Name: s.Name, Unit: s.Unit, Start: s.Start, End: s.End(), DaysZone: s.Zone, StepS: s.Step.Seconds(),
		Steps: s.Len(), Missing: s.Missing(), Gaps: len(gaps),
	}
	for _, gap := range gaps {
		sum.LongestGapS = max(sum.LongestGapS, float64(gap[1]-gap[0])*sum.StepS)
	}
	whole, day := make(means, min(s.Len(), sketchWidth)), make(means, 24)
	total, known, zone := 0.0, 0, s.Location()
	for i, value := range s.Values {
		if math.IsNaN(value) {
			continue
		}
		if known++; known == 1 {
			sum.Min, sum.Max = value, value
		}
		sum.Min, sum.Max, total = min(sum.Min, value), max(sum.Max, value), total+value
		whole.add(i*len(whole)/s.Len(), value)
		day.add(s.Time(i).In(zone).Hour(), value)
	}
	sum.Mean, sum.Sketch, sum.DaySketch = total/float64(max(known, 1)), whole.bars(), day.bars()
	if s.Unit == "W" {
		sum.EnergyKWh = new(total * s.Step.Hours() / 1000)
	}
	return sum
}

func taskFacts(tasks []Task) Facts {
	first, last := tasks[0].Arrival, tasks[len(tasks)-1].Arrival
	var kinds [3]int
	work, tight, nodes, due := 0.0, 0, 0, first
	arrivals := make(means, sketchWidth)
	for i := range arrivals {
		arrivals[i].count = 1
	}
	for _, task := range tasks {
		kinds[task.Kind]++
		work, nodes = work+task.WorkS, max(nodes, task.Nodes)
		if task.Deadline.Sub(task.Arrival) < seconds(task.WorkS) {
			tight++
		}
		if task.Deadline.After(due) {
			due = task.Deadline
		}
		arrivals[task.Arrival.Sub(first)/(last.Sub(first)/sketchWidth+1)].sum++
	}
	return Facts{
		"tasks": len(tasks), "first_arrival": first, "last_arrival": last, "last_deadline": due, "work_s": work, "most_nodes": nodes,
		"tolerant": kinds[Tolerant], "sensitive": kinds[Sensitive], "scheduled": kinds[Scheduled], "window_too_short": tight,
		"arrivals": arrivals.bars(),
	}
}

const sketchWidth = 64

// means are the columns of a sketch.
type means []struct {
	sum   float64
	count int
}

func (m means) add(at int, value float64) {
	m[at].sum += value
	m[at].count++
}

// bars draws the means from zero, or from the lowest if that is negative. A dot has no value.
func (m means) bars() string {
	levels, low, high := []rune("_▁▂▃▄▅▆▇█"), 0.0, 0.0
	for _, column := range m {
		mean := column.sum / float64(max(column.count, 1))
		low, high = min(low, mean), max(high, mean)
	}
	out := make([]rune, len(m))
	for i, column := range m {
		switch mean := column.sum / float64(max(column.count, 1)); {
		case column.count == 0:
			out[i] = '·'
		case mean == low:
			out[i] = levels[0]
		default:
			out[i] = levels[1+min(int((mean-low)/(high-low)*8), 7)]
		}
	}
	return string(out)
}
