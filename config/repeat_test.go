package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

type datedParams struct {
	Start string `param:"start" doc:"a date"`
	Model string `param:"model" default:"plain" doc:"a model"`
	Depth int    `param:"depth" default:"1" doc:"read by the model deep alone"`
}

type datedMetrics struct {
	Score float64 `col:"score" doc:"a score"`
}

var datedStage = study.NewStage(study.Evaluate, "dated.evaluate", 1, func(*study.Env, datedParams) (study.Verdict, error) {
	return study.Score(datedMetrics{}), nil
})

var dated = study.Define(study.Definition[struct{}, datedParams, datedMetrics]{
	Name: "dated", Policies: []study.PolicyInfo{{Name: "only"}},
	Graph: func(t study.Trial[struct{}, datedParams]) (study.Ref[study.Verdict], error) {
		read := *t.Params
		if read.Model != "deep" {
			read.Depth = 0
		}
		return datedStage.Of(read), nil
	},
})

var monthStage = study.NewStage(study.Prepare, "months.month", 1, func(env *study.Env, p datedParams) (bool, error) {
	if env.Note("%s begins on %s", p.Model, p.Start); p.Model == "void" || p.Model == "south" && p.Start == "2020-07-01" {
		return false, fmt.Errorf("the series lacks %s", p.Start)
	}
	return true, nil
})

var monthsStage = study.NewStage(study.Evaluate, "months.evaluate", 1, func(*study.Env, study.Ref[bool]) (study.Verdict, error) {
	return study.Score(datedMetrics{}), nil
})

var months = study.Define(study.Definition[struct{}, datedParams, datedMetrics]{
	Name: "months", Policies: []study.PolicyInfo{{Name: "only"}},
	Graph: func(t study.Trial[struct{}, datedParams]) (study.Ref[study.Verdict], error) {
		return monthsStage.Of(monthStage.Of(*t.Params)), nil
	},
})

func parseDated(text string, sets ...string) (*config.Spec, error) {
	return config.Parse("spec.yaml", []byte("study: dated\npolicies: [only]\n"+text), sets, &param.Disk{}, study.Registry{dated})
}

func dates(section, written string, sets ...string) ([]string, error) {
	spec, err := parseDated(section+": {params.start: "+written+"}", sets...)
	if err != nil {
		return nil, err
	}
	var values []string
	for point := range spec.Points() {
		values = append(values, spec.Cells(point)[0].(string))
	}
	return values, nil
}

func TestRangesOfDates(t *testing.T) {
	for written, want := range map[string]string{
		"{from: 2020-11-01, to: 2021-01-01, step: 1mo}":   "2020-11-01 2020-12-01 2021-01-01",
		"{from: 2020-01-31, to: 2020-04-30, step: 1mo}":   "2020-01-31 2020-02-29 2020-03-31 2020-04-30",
		"{from: 2020-03-31, to: 2019-12-31, step: -1mo}":  "2020-03-31 2020-02-29 2020-01-31 2019-12-31",
		"{from: 2020-02-29, to: 2024-12-31, step: 2y}":    "2020-02-29 2022-02-28 2024-02-29",
		"{from: 2020-02-20, to: 2020-03-11, step: 1w}":    "2020-02-20 2020-02-27 2020-03-05",
		"{from: 2020-02-28, to: 2020-03-01, step: 24h}":   "2020-02-28 2020-02-29 2020-03-01",
		"{from: '2020-02-28', to: 2020-02-28, step: 10d}": "2020-02-28",
		// Europe's clocks change on 29 March, and the last day counts whole.
		"{from: 2020-03-28T06:00, to: 2020-03-30, step: 1d}":                 "2020-03-28T06:00 2020-03-29T06:00 2020-03-30T06:00",
		"{from: 2020-03-28T18:00, to: 2020-03-29T06:00, step: 6h}":           "2020-03-28T18:00 2020-03-29T00:00 2020-03-29T06:00",
		"{from: 2020-03-28T18:00, to: 2020-03-28T18:02, step: 90s}":          "2020-03-28T18:00:00 2020-03-28T18:01:30",
		"{from: 2020-03-01T00:00+01:00, to: 2020-03-31T23:00Z, step: 1mo}":   "2020-03-01T00:00+01:00 2020-04-01T00:00+01:00",
		"{from: 2020-01-31T23:00-05:00, to: 2020-02-29T23:00, step: '1 mo'}": "2020-01-31T23:00-05:00 2020-02-29T23:00-05:00",
	} {
		for _, section := range []string{"sweep", "repeat"} {
			if got, err := dates(section, written); err != nil || strings.Join(got, " ") != want {
				t.Errorf("%s %s gave %v (%v)", section, written, got, err)
			}
		}
	}
	for written, want := range map[string]string{
		"{from: 2020-02-01, to: 2020-12-01, step: 1m}":        "a month is 1mo",
		"{from: 2020-02-01, to: 2020-12-01, step: 1}":         "expected a step such as 1y, 1mo",
		"{from: 2020-02-01, to: 2020-12-01, step: 1.5mo}":     "expected a step such as 1y, 1mo",
		"{from: 2020-02-01, to: 2020-12-01, step: 0mo}":       "never leads",
		"{from: 2020-02-01, to: 2020-01-31, step: 1d}":        "never leads",
		"{from: 2020-02-30, to: 2020-12-01, step: 1d}":        "line 3: repeat.params.start: expected a number, a date such as 2025-06-01",
		"{from: 2020-02-01, to: 2021, step: 1d}":              "found 2021",
		"{from: 2020-02-01, to: 2020-12-01T00:00Z, step: 1d}": "to both or to neither",
		"{from: 2020-02-01T00:00, to: 9999-01-01, step: 1s}":  "ten million",
	} {
		if _, err := dates("repeat", written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave the error %v, want %q", written, err, want)
		}
	}
}

func TestMonthsAgreeWithAWalkThroughTheCalendar(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := time.Date(1999, 1, rapid.IntRange(1, 800).Draw(t, "from"), 0, 0, 0, 0, time.UTC)
		to, step := from.AddDate(0, 0, rapid.IntRange(0, 1500).Draw(t, "days")), rapid.IntRange(1, 14).Draw(t, "months")
		var want []string
		for day := from; !day.After(to); day = day.AddDate(0, 0, 1) {
			months, endsMonth := 12*(day.Year()-from.Year())+int(day.Month()-from.Month()), day.AddDate(0, 0, 1).Day() == 1
			if months%step == 0 && (day.Day() == from.Day() || endsMonth && day.Day() < from.Day()) {
				want = append(want, day.Format(time.DateOnly))
			}
		}
		got, err := dates("repeat", fmt.Sprintf("{from: %s, to: %s, step: %dmo}", from.Format(time.DateOnly), to.Format(time.DateOnly), step))
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
	})
}

func TestRepeatedKeysTurnFastestAndKeepTheirTrialIDs(t *testing.T) {
	const text = head + "repeat: {params.digits: [1, 2, 3]}\nsweep: {params.offset: [0, 1]}"
	spec := mustParse(t, text)
	if got := fmt.Sprint(spec.Points(), spec.RepeatPoints(), spec.Swept()[0].Key, spec.Cells(1), spec.Cells(3)); got != "6 3params.offset[0 2] [1 1]" {
		t.Errorf("got %s", got)
	}
	if !slices.Equal(trialIDs(spec), trialIDs(mustParse(t, head+"sweep: {params.offset: [0, 1], params.digits: [1, 2, 3]}"))) {
		t.Error("repeating a key gives other trial IDs than sweeping it")
	}
	if again := mustParse(t, string(spec.Resolved)); string(again.Resolved) != string(spec.Resolved) || again.RepeatPoints() != 3 {
		t.Errorf("resolving it again gave\n%s", again.Resolved)
	}
	for set, want := range map[string]int{"params.digits=2": 1, "repeat.params.digits=[4, 5]": 2, "repeat.params.loud=[true, false]": 6, "repeat={}": 1} {
		spec := mustParse(t, text, set)
		if got := spec.RepeatPoints(); got != want || strings.Contains(string(spec.Resolved), "repeat:") != (want > 1) {
			t.Errorf("--set %s leaves %d repeat points in\n%s", set, got, spec.Resolved)
		}
	}
	if got, err := dates("repeat", "{from: 2020-02-01, to: 2020-12-01, step: 1mo}", "repeat.params.start.to=2020-03-01"); len(got) != 2 {
		t.Errorf("setting the end of a range gave %v (%v)", got, err)
	}
}

func TestKeysThatDoNothingAreNamed(t *testing.T) {
	wantNote := func(text string, spec *config.Spec, err error, want string) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		notes, err := spec.ReadInputs(t.Context(), new(study.Memo), config.AnyTools)
		if got := strings.Join(notes, "\n"); err != nil || !strings.HasPrefix(got, want) || len(notes) != min(1, len(want)) {
			t.Errorf("%q gave the notes %q (%v), want %q", text, notes, err, want)
		}
	}
	for text, want := range map[string]string{
		head + "sweep: {params.loud: [true, false], params.offset: [0, 1]}":                                                "sweep: no stage reads params.loud",
		head + "repeat: {params.loud: [true, false]}":                                                                      "repeat: no stage reads params.loud",
		head + "repeat: {params.offset: [0, 1]}":                                                                           "repeat: params.offset does not change the instance",
		head + "sweep: {params.loud: [true], params.digits: [1, 2]}":                                                       "",
		"study: toy\npolicies: [{name: low, params: {offset: 1}}]\nsweep: {params.offset: {from: 0, to: 100000, step: 1}}": "sweep: no stage reads params.offset",
		"study: toy\npolicies: [{name: low, params: {offset: 1}}, high]\nsweep: {params.offset: [0, 1]}":                   "",
	} {
		spec, err := parse(text)
		wantNote(text, spec, err, want)
	}
	for text, want := range map[string]string{
		"sweep: {params.depth: [1, 2], params.model: [plain, wide]}":                             "sweep: no stage reads params.depth",
		"sweep: {params.depth: [1, 2], params.model: [plain, deep, wide]}":                       "",
		"sweep: {params.depth: {from: 1, to: 9000, step: 1}, params.model: [plain, deep, wide]}": "",
	} {
		spec, err := parseDated(text)
		wantNote(text, spec, err, want)
	}
}

func TestEveryRepeatPointIsChecked(t *testing.T) {
	read := func(text string) ([]string, string) {
		spec, err := config.Parse("spec.yaml", []byte("study: months\npolicies: [only]\n"+text), nil, &param.Disk{}, study.Registry{months})
		if err != nil {
			t.Fatal(err)
		}
		notes, err := spec.ReadInputs(t.Context(), new(study.Memo), config.AnyTools)
		return notes, fmt.Sprint(err)
	}
	const year, regions = "params.start: {from: 2020-02-01, to: 2020-12-01, step: 1mo}", "params.model: [north, south, west]"
	for _, text := range []string{"repeat: {" + regions + ", " + year + "}", "sweep: {" + regions + "}\nrepeat: {" + year + "}"} {
		notes, problem := read(text)
		if want := "at params.model=south, params.start=2020-07-01: the series lacks 2020-07-01"; problem != want {
			t.Errorf("%s gave %q, want %q", text, problem, want)
		}
		if len(notes) != 3*3+1 || !strings.Contains(notes[9], "24 more note(s)") {
			t.Errorf("%s gave the notes %q", text, notes)
		}
	}
	const days = "repeat: {params.start: {from: 2021-01-01, to: 2023-12-31, step: 1d}}"
	if notes, _ := read(days); !strings.Contains(notes[len(notes)-1], "only a sample of the 1095 points") {
		t.Errorf("a very large repeat gave the notes %q", notes)
	}
	if _, problem := read(days + "\nparams: {model: void}"); strings.Count(problem, "\n") != 10 {
		t.Errorf("a mistake at every point gave\n%s", problem)
	}
}
