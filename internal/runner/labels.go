package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Labels let a workflow, which has no spec, say what a trial's number stands for.
type Labels struct {
	Policies Dimension `json:"policies"`
	// Others are the swept and repeated keys, and last the seeds.
	Others []Dimension `json:"others,omitempty"`
}

// Dimension is something in which trials differ.
type Dimension struct {
	Name string `json:"name"`
	Size int    `json:"size"`
	// Values is left out if they are 1 to Size, which Counted says, or too many to carry.
	Values  []string `json:"values,omitempty"`
	Counted bool     `json:"counted,omitempty"`
}

const (
	// labelBytes keeps the history small: the labels are in it once for every 2,000 events.
	labelBytes = 4000
	// summaryBytes keeps a description under Temporal's limit of 400 on its JSON.
	summaryBytes = 240
)

// Labels returns the labels of a run's trials.
func (r *Runner) Labels(ctx context.Context, run Run) (Labels, error) {
	_, spec, err := r.open(ctx, run.Experiment)
	if err != nil {
		return Labels{}, err
	}
	spec = run.Tuning.spec(spec)
	room := labelBytes
	dimension := func(name string, size int, value func(i int) string) Dimension {
		d, left := Dimension{Name: literal(name), Size: size}, room
		for i := range size {
			d.Values = append(d.Values, literal(value(i)))
			if left -= jsonSize(d.Values[i]) + 1; left < 0 {
				return Dimension{Name: d.Name, Size: size}
			}
		}
		room = left
		return d
	}
	labels := Labels{Policies: dimension("policy", len(spec.Policies), func(i int) string { return spec.Policies[i].Name })}
	for _, axis := range spec.Axes {
		_, name, _ := strings.Cut(axis.Key, ".")
		labels.Others = append(labels.Others, dimension(name, axis.Size(), axis.Text))
	}
	if run.Tuning.More() {
		labels.Others[0] = run.Tuning.label()
	}
	seeds := Dimension{Name: "seed", Size: len(spec.Seeds), Counted: true}
	for i, seed := range spec.Seeds {
		if seed != int64(i+1) {
			seeds = dimension("seed", len(spec.Seeds), func(i int) string { return strconv.FormatInt(spec.Seeds[i], 10) })
			break
		}
	}
	labels.Others = append(labels.Others, seeds)
	return labels, nil
}

var (
	ordinaryWords = regexp.MustCompile(`^-?[\pL\pN]+(([ _./+-]|:[0-9])[\pL\pN]+)*$`)
	notInCodeSpan = regexp.MustCompile("[`\\pC\\s]")
)

// literal shortens a user's text, and puts it in a code span unless Markdown leaves it alone anyway.
func literal(text string) string {
	const longest = 40
	ordinary := ordinaryWords.MatchString(text) && !strings.Contains(strings.ToLower(text), "mailto:")
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest/2]) + "…" + string(runes[len(runes)-longest/2:])
	}
	if ordinary {
		return text
	}
	return "`" + notInCodeSpan.ReplaceAllString(text, " ") + "`"
}

func (d Dimension) value(i int) string {
	switch i %= d.Size; {
	case d.Values != nil:
		return d.Values[i]
	case d.Counted:
		return strconv.Itoa(i + 1)
	}
	return fmt.Sprintf("no. %d", i+1)
}

// Describe names some trials in a line of Markdown, such as "forward, forward_window 8h, seed 2".
// Of several trials, it leaves out a key that starts again among them.
func (l Labels) Describe(trials Spans) string {
	first, last, count := trials[0][0], trials[len(trials)-1][1]-1, trials.Count()
	if l.Policies.Size == 0 { // the run was planned by a release that had no labels
		return fmt.Sprintf("trials %d to %d", first+1, last+1)
	}
	var parts []string
	from, to := first/l.Policies.Size, last/l.Policies.Size
	for _, d := range slices.Backward(l.Others) {
		if from == to {
			parts = append(parts, d.Name+" "+d.value(from))
		} else if d.Size > 1 && from/d.Size == to/d.Size {
			parts = append(parts, d.Name+" "+d.value(from)+" to "+d.value(to))
		}
		from, to = from/d.Size, to/d.Size
	}
	text := l.policiesOf(trials)
	if count > 1 {
		text = fmt.Sprintf("%d trials of %s", count, text)
	}
	for _, part := range slices.Backward(parts) {
		if jsonSize(text)+jsonSize(part) > summaryBytes {
			return text + ", …"
		}
		text += ", " + part
	}
	return text
}

func (l Labels) policiesOf(trials Spans) string {
	present := make([]bool, l.Policies.Size)
	for _, span := range trials {
		for number := span[0]; number < min(span[1], span[0]+len(present)); number++ {
			present[number%len(present)] = true
		}
	}
	var names []string
	for p := range present {
		if present[p] && l.Policies.Values == nil {
			names = append(names, "policy "+l.Policies.value(p))
		} else if present[p] {
			names = append(names, l.Policies.value(p))
		}
	}
	if text := strings.Join(names, " and "); len(names) <= 2 && jsonSize(text) <= summaryBytes {
		return text
	}
	if len(names) == 1 {
		return "a policy"
	}
	return fmt.Sprintf("%d policies", len(names))
}

// jsonSize is safe in a workflow: the library's caches do not change how a string is encoded.
func jsonSize(text string) int {
	//workflowcheck:ignore
	data, _ := json.Marshal(text) // a string always can be
	return len(data)
}
