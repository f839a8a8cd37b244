package cell

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNumbersHaveTheBitsThatStrconvGives(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,10}(\.[0-9]{1,9})?`).Draw(r, "text")
		want, _ := strconv.ParseFloat(text, 64)
		point, _ := Parse(text, Point)
		comma, _ := Parse(strings.Replace(text, ".", ",", 1), Comma)
		if point != want || comma != want {
			r.Fatalf("got %v and %v, want %v", point, comma, want)
		}
	})
}

func TestScalingOnlyMovesTheMark(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringMatching(`[0-9]{1,6}\.[0-9]{1,6}`).Draw(r, "text")
		value, _ := strconv.ParseFloat(text, 64)
		for exponent, factor := range map[string]float64{"e3": 1e3, "e6": 1e6, "e-3": 1e-3} {
			if want, _ := strconv.ParseFloat(text+exponent, 64); Scale(value, factor) != want {
				r.Fatalf("got %v, want %v", Scale(value, factor), want)
			}
		}
	})
}

func TestWhatIsNoNumber(t *testing.T) {
	for _, text := range []string{"", "-", "e", "1,23,4", "1.2.3", "0x10", "1_000", "Inf", "1e999", "12 34", "--1", "2025-06-01", "01.06.2025"} {
		if IsNumber(text) {
			t.Errorf("%q is taken for a number", text)
		}
	}
}
