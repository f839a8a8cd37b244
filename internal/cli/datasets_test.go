package cli

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

func TestEveryListedSampleCanBeInspected(t *testing.T) {
	s := newUser(t)
	text := s.run(0, "datasets", "list").says("builtin:greensboro", "Credit: ", "Defaults: ")
	var list struct {
		Datasets []struct{ Kind, Name, Description string }
	}
	s.must(json.Unmarshal([]byte(s.run(0, "datasets", "list", "--json").stdout.String()), &list))
	samples := 0
	for _, entry := range list.Datasets {
		text.says(regexp.QuoteMeta(entry.Description))
		if strings.HasPrefix(entry.Name, "builtin:") {
			s.run(0, "datasets", "inspect", entry.Name, "--as", entry.Kind).says(regexp.QuoteMeta(entry.Name))
			samples++
		}
	}
	if samples < 3 {
		t.Errorf("got %d samples in %+v", samples, list)
	}
}

func TestInspectShowsHowAnExportIsRead(t *testing.T) {
	s := newUser(t)
	s.write("roof.csv", "Anlage S\xfcd\r\n\r\nZeit;Leistung [kW]\r\n13.06.2025 12:00;1,5\r\n13.06.2025 12:30;\r\n13.06.2025 13:00;2,5\r\nSumme;4\r\n")
	s.run(0, "datasets", "inspect", "roof.csv").says("Windows-1252", `Leistung \[kW\]`, "read as UTC", "1 missing value")

	var found struct {
		Kind, Zone string
		Series     []struct {
			Start     string
			Missing   int
			StepS     float64 `json:"step_s"`
			EnergyKWh float64 `json:"energy_kwh"`
		}
	}
	inspected := s.run(0, "datasets", "inspect", "roof.csv", "--as", "solar", "--set", "timezone=Europe/Berlin", "--json")
	s.must(json.Unmarshal([]byte(inspected.stdout.String()), &found))
	equal(t, "kind", found.Kind, "solar")
	equal(t, "zone", found.Zone, "Europe/Berlin")
	if len(found.Series) != 1 {
		t.Fatalf("got %+v, want one series", found)
	}
	equal(t, "start", found.Series[0].Start, "2025-06-13T10:00:00Z")
	equal(t, "step", found.Series[0].StepS, 1800)
	equal(t, "missing values", found.Series[0].Missing, 1)
	equal(t, "energy", found.Series[0].EnergyKWh, 2)
}

func TestInspectTellsTasksByTheirContent(t *testing.T) {
	s := newUser(t)
	s.write("queue.csv", "Job,Submit,Due,Duration (min)\na,2025-06-01 08:00,2025-06-01 12:00,90\n")
	s.run(0, "datasets", "inspect", "queue.csv", "--json").says(`"kind": ?"tasks"`, `"work_s": ?5400`)
}

func TestInspectReadsALogAsTheClusterStudyDoes(t *testing.T) {
	s := newUser(t)
	s.write("log.csv", "submit,run (min),nodes,energy_kwh\n2025-06-01 08:00,90,2,1\n2025-06-01 09:00,30,3,0.5\n")
	s.run(0, "datasets", "inspect", "log.csv", "--as", "log", "--json").says(`"run_s": ?7200`, `"energy_j": ?5400000`, `"most_nodes": ?3`)
}

func TestInspectNamesTheOptionThatSettlesADoubt(t *testing.T) {
	s := newUser(t)
	s.write("plant.csv", "time,power_w\n01/02/2025 12:00,1\n01/02/2025 13:00,2\n")
	s.run(2, "datasets", "inspect", "plant.csv").says("plant.csv, line 2", "date_order")
	s.run(0, "datasets", "inspect", "plant.csv", "--set", "date_order=dmy").says("2025-02-01")
	s.run(2, "datasets", "inspect", "plant.csv", "--set", "date_ordr=dmy").says(`did you mean "date_order"`)
	s.run(2, "datasets", "inspect", "plant.csv", "--as", "solr").says(`did you mean "solar"`)
	s.run(2, "datasets", "inspect", "absent.csv").says("absent.csv")
}

func TestAGuessedKindHidesNoError(t *testing.T) {
	s := newUser(t)
	s.write("flow.json", `{"schemaVersion": "1.2", "workflow": {"jobs": [{"name": "split", "runtime": -2}, {"name": "merge", "runtime": 3}]}}`)
	s.run(2, "datasets", "inspect", "flow.json").says("split", "run time is negative")
	s.write("jobs.csv", "id,arrival_s,work_s\na,0,5\nb,1,-2\n")
	s.run(2, "datasets", "inspect", "jobs.csv").says("line 3", "read as jobs")
	s.write("other.json", `[{"name": "a", "size": 1}, {"name": "b", "size": 2}]`)
	s.run(0, "datasets", "inspect", "other.json").says("read as table")
}
