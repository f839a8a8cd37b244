package datasets

import (
	"cmp"
	_ "embed"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/series"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Entry is a built-in sample or a generator.
type Entry struct {
	Name        string   `json:"name"` // as a spec writes it
	Kind        string   `json:"kind"` // solar, carbon, price or tasks
	Synthetic   bool     `json:"synthetic"`
	Description string   `json:"description"`
	Credit      string   `json:"credit,omitempty"`
	Parameters  []string `json:"parameters,omitempty"` // of a generator, as "key: default"
}

type sample struct {
	Entry
	load func(SeriesOptions) (Series, error)
}

// The samples share a clock, so that their days line up.
const sampleZone = "UTC-05:00"

var sampleSpan = Span{Start: "2024-01-01", Days: 731, Step: time.Hour}

var samples = []sample{
	{Entry{
		Name: "builtin:greensboro", Kind: "solar",
		Description: "A typical year of sun in Greensboro, North Carolina, on level panels of capacity_w (default 1,000 W): " +
			"hourly, dated 2024-06-15 to 2025-06-14, " + sampleZone,
		Credit: "NREL, Typical Meteorological Year 3, station 723170 (S. Wilcox and W. Marion, 2008), as shipped with pvlib",
	}, greensboro},
	{Entry{
		Name: "builtin:synthetic-carbon", Kind: "carbon", Synthetic: true,
		Description: "Synthetic carbon intensity of no real grid, around 350 g/kWh: hourly, 2024 and 2025, " + sampleZone,
	}, func(options SeriesOptions) (Series, error) {
		return CarbonGenerator{Span: sampleSpan, Mean: 350, Swing: 0.25}.series(1, options)
	}},
	{Entry{
		Name: "builtin:synthetic-price", Kind: "price", Synthetic: true,
		Description: "Synthetic prices of no real market, around 0.12 per kWh: hourly, 2024 and 2025, " + sampleZone,
	}, func(options SeriesOptions) (Series, error) {
		return PriceGenerator{Span: sampleSpan, Mean: 0.12, Swing: 0.4}.series(1, options)
	}},
}

// Catalogue lists the built-in samples, then the generators.
func Catalogue() []Entry {
	var entries []Entry
	for _, s := range samples {
		entries = append(entries, s.Entry)
	}
	return append(entries,
		GeneratorEntry[SolarGenerator]("solar", "Solar power: a clear sky by latitude and season, under clouds that persist"),
		GeneratorEntry[CarbonGenerator]("carbon", "Carbon intensity: low at noon, high in the evening, moved by the wind"),
		GeneratorEntry[PriceGenerator]("price", "Prices that follow the generated carbon intensity, with cheap nights"),
		GeneratorEntry[TaskGenerator]("tasks", "ML or edge tasks, for whatever period the study covers"),
		GeneratorEntry[JobGenerator]("jobs", "a batch queue's log, for the cluster study's period and machine"),
	)
}

// GeneratorEntry describes the generator whose parameters are the struct T.
func GeneratorEntry[T any](kind, description string) Entry {
	entry := Entry{Name: "generate", Kind: kind, Synthetic: true, Description: description}
	for _, p := range param.Describe("", reflect.TypeFor[T]()) {
		entry.Parameters = append(entry.Parameters, strings.TrimPrefix(p.Key, ".")+": "+p.Default)
	}
	return entry
}

func loadSample(file param.File, want series.Quantity, options SeriesOptions, note func(string)) (Series, error) {
	var names []string
	for _, s := range samples {
		if seriesKinds[s.Kind] != want && want != series.Any {
			continue
		}
		if names = append(names, s.Name); s.Name != "builtin:"+file.Builtin {
			continue
		}
		if err := unused(options, file.Name, "capacity_w", "year", "step"); err != nil {
			return Series{}, err
		}
		if s.Synthetic {
			Noter(file, note)("the values are synthetic, and describe no real grid")
		}
		out, err := s.load(SeriesOptions{FileOptions: FileOptions{Timezone: sampleZone}, CapacityW: options.CapacityW, MaxGap: options.MaxGap})
		out.Name, out.Zone = file.Builtin, cmp.Or(options.Timezone, out.Zone)
		return out, err
	}
	if names == nil {
		return Series{}, fmt.Errorf("%s: there is no built-in data for this input", file.Name)
	}
	return Series{}, fmt.Errorf("%s is not built in for this input; %s", file.Name, param.Suggest(file.Name, names))
}

// greensboroText has a line for each day from 1 January, with each hour's
// global horizontal irradiance in W/m².
//
//go:embed samples/greensboro.txt
var greensboroText string

// greensboro turns the year so that it ends in mid-June: a study's default
// period is a series' last days, and those of December have little sun.
func greensboro(options SeriesOptions) (Series, error) {
	const firstHour = 165 * 24 // 15 June
	capacity, hours := cmp.Or(options.CapacityW, 1000), strings.Fields(greensboroText)
	out := Series{
		Unit: "W", Start: time.Date(2024, time.June, 15, 5, 0, 0, 0, time.UTC), Step: time.Hour,
		Values: make([]float64, len(hours)), Zone: sampleZone, MaxGap: options.MaxGap,
	}
	for i := range hours {
		irradiance, _ := strconv.ParseFloat(hours[(firstHour+i)%len(hours)], 64) // a test holds the values
		out.Values[i] = irradiance * capacity / 1000
	}
	return out, nil
}
