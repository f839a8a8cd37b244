package vms_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/datasets/vms"
)

func TestLaterSamplesChangeNoEarlierRound(t *testing.T) {
	const hours = 24
	start := time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)
	rapid.Check(t, func(r *rapid.T) {
		changed := rapid.IntRange(1, hours-1).Draw(r, "first changed hour")
		length := rapid.SampledFrom([]time.Duration{20 * time.Minute, 45 * time.Minute, time.Hour, 2 * time.Hour}).Draw(r, "round")
		tables := [2]string{"timestamp,vm,cpu,requests_per_s,memory_gb\n", "timestamp,vm,cpu,requests_per_s,memory_gb\n"}
		for row := range 2 * hours {
			hour := row / 2
			blank := rapid.SliceOfN(rapid.Bool(), 4, 4).Draw(r, "row absent, and cells blank")
			if row == 0 || row == 2*hours-1 {
				clear(blank)
			}
			for i := 0; i < 2 && !blank[0]; i++ {
				tables[i] += fmt.Sprintf("%s,vm%d", start.Add(time.Duration(hour)*time.Hour).Format(time.RFC3339), row%2)
				for _, isBlank := range blank[1:] {
					if tables[i] += ","; isBlank {
						continue
					}
					value := 1 + row
					if hour >= changed {
						value += 100 * i
					}
					tables[i] += fmt.Sprint(value)
				}
				tables[i] += "\n"
			}
		}
		var earlier [2]string
		for i, table := range tables {
			rounds, _ := mustCut(t, source(folder(t, "load.csv", table), nil), length)
			ended := min(rounds.Count(), int(time.Duration(changed)*time.Hour/length))
			earlier[i] = fmt.Sprint(rounds.Values[vms.CPU][:ended], rounds.Values[vms.Requests][:ended], rounds.Values[vms.Memory][:ended])
		}
		if earlier[0] != earlier[1] {
			r.Fatalf("the rounds before the change are\n%s\nand then\n%s", earlier[0], earlier[1])
		}
	})
}
