package runner

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestLabelsNameThePolicyAndThePoint(t *testing.T) {
	b := newBench(t)
	labels := must(b.Labels(b.Context(), b.submit("study: toy\npolicies: [low, high, {name: '**[x](http://a.test)`<b>', use: low}]\nseeds: [5, 7]\n"+
		"repeat: {params.offset: {from: 0, to: 0.2, step: 0.1}}\nsweep: {params.wait: [0s, 8h]}")))
	for want, trials := range map[string]Spans{
		"low, wait 0s, offset 0, seed 5":                        {{0, 1}},
		"high, wait 8h, offset 0.1, seed 7":                     {{28, 29}},
		"`**[x](http://a.test) <b>`, wait 0s, offset 0, seed 5": {{2, 3}},
		"2 trials of high, wait 0s, offset 0, seed 5 to 7":      {{1, 2}, {4, 5}},
		"3 trials of low and high, wait 8h, offset 0 to 0.2":    {{18, 20}, {30, 31}},
		"36 trials of 3 policies, wait 0s to 8h":                {{0, 36}},
	} {
		if got := labels.Describe(trials); got != want {
			t.Errorf("%v is %q, want %q", trials, got, want)
		}
	}
}

func TestLabelsStaySmall(t *testing.T) {
	b := newBench(t)
	var policies []string
	for i := range 20 {
		policies = append(policies, fmt.Sprintf("{name: '%s%d', use: low}", strings.Repeat("<", 100), i))
	}
	labels := must(b.Labels(b.Context(), b.submit("study: toy\npolicies: ["+strings.Join(policies, ", ")+"]\nseeds: 3\n"+
		"sweep: {params.offset: {from: 1, to: 50000, step: 1}}")))
	if size := len(must(json.Marshal(labels))); size > labelBytes+200 {
		t.Errorf("the labels take %d bytes", size)
	}
	if got := labels.Describe(Spans{{20*3*41 + 2, 20*3*41 + 3}}); got != "policy no. 3, offset no. 42, seed 1" {
		t.Errorf("got %q", got)
	}
}
