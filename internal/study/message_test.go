package study_test

import (
	"math"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
)

func TestMessagesHaveFiguresThatAPersonWouldWrite(t *testing.T) {
	tenth := 0.1
	for want, got := range map[string]string{
		"966.97 W":                    study.Sprintf("%g W", 966.9655423923449),
		"2500000 W and 1234568 W":     study.Sprintf("%g W and %v W", 2.5e6, 1234567.8),
		"0.3, 0, 0.00002, -8e-09":     study.Sprintf("%g, %g, %g, %g", 3*tenth, 0.0, 2e-5, -8e-9),
		"NaN, NaN, +Inf":              study.Sprintf("%g, %g, %g", math.NaN(), math.NaN(), math.Inf(1)),
		"1.0 and 3 of x":              study.Sprintf("%.1f and %d of %s", 1.04, 3, "x"),
		"100.0001 is above 100":       study.Sprintf("%g is above %g", 100.0001234, 100.0),
		"it ends at 57.3333333 s":     study.Infeasible("it ends at %g s", 172.0/3).Error(),
		"at 86400.000002, past 86400": study.Infeasible("at %g, past %g", 86400.000002, 86400.0).Error(),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNotesOfOtherMonthsAreOfOneKind(t *testing.T) {
	winter := study.NoteKind("4 tasks wait 8h from 2020-02-01 00:00 CET")
	if winter != study.NoteKind("17 tasks wait 1h30m from 2020-07-01 00:00 CEST") || winter == study.NoteKind("4 tasks run 8h from 2020-02-01 00:00 CET") {
		t.Errorf("the kind %q tells the wrong notes apart", winter)
	}
}
