package datasets

import (
	"errors"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/series"
	"github.com/wattflow/wattflow/datasets/internal/units"
	"github.com/wattflow/wattflow/internal/base/param"
)

// FileOptions settle what any table can leave open. The zero value is fine.
type FileOptions struct {
	Timezone  string `param:"timezone" unset:"UTC" doc:"zone of stamps that state none, and in which days begin: Europe/Berlin, or UTC-05:00"`
	DateOrder string `param:"date_order" oneof:"dmy|mdy|ymd" unset:"from the file" doc:"order of day, month and year in a date such as 01/02/2024"`
	Decimal   string `param:"decimal" oneof:"point|comma" unset:"from the file" doc:"the decimal mark, for numbers such as 1,234"`
	Sheet     string `param:"sheet" unset:"the only one that fits" doc:"sheet of a workbook, or dotted path of the list in a JSON file"`
}

// Validate checks the zone's name.
func (o FileOptions) Validate() error {
	if _, err := clock.Zone(o.Timezone); err != nil {
		return param.Errorf("timezone", "%v", err)
	}
	return nil
}

// TableOptions are the options of a table with named columns. A source holds
// them with the tag `param:",inline"`. The zero value is fine.
type TableOptions struct {
	Columns     map[string]string `param:"columns" unset:"by their names" doc:"the file's header for each of our columns, as in {id: Job}"`
	FileOptions `param:",inline"`
}

// SeriesOptions are the options of a series.
type SeriesOptions struct {
	Unit         string        `param:"unit" unset:"from the header" doc:"unit of the values: W, kW, MW, Wh or kWh per step, share, %, W/m2, g/kWh, EUR/MWh, ..."`
	CapacityW    float64       `param:"capacity_w" above:"0" max:"1e15" unit:"W" unset:"none" doc:"size of the panels, for irradiance or a share of capacity"`
	Scale        *float64      `param:"scale" min:"-1e12" max:"1e12" unset:"1" doc:"factor on every value; -1 turns the sign"`
	Readings     string        `param:"readings" oneof:"per-step|counter|as-is" unset:"per-step" doc:"whether energy is each step's own, or a meter's running total; as-is also keeps spikes, fault codes and days of zeros"`
	AbsentRows   string        `param:"absent_rows" oneof:"missing|zero|hold" unset:"missing" doc:"what a step with no row means: some inverters write no rows at night, and some logs only changes"`
	TimeColumn   string        `param:"time_column" unset:"from the file" doc:"header of the time stamps"`
	SeriesColumn string        `param:"series_column" unset:"from the file" doc:"in a long table, header of the column that names each row's series"`
	Stamp        string        `param:"stamp" oneof:"start|middle|end" unset:"from the file, or else start" doc:"which part of its step a time stamp marks; middle is also for readings at an instant"`
	Step         time.Duration `param:"step" min:"1s" max:"8760h" unset:"the file's" doc:"step to resample to, keeping energy"`
	Year         int           `param:"year" min:"1900" max:"2150" unset:"as in the file" doc:"moves the series by whole years, so that its main year becomes this one"`
	MaxGap       time.Duration `param:"max_gap" default:"3h" min:"0s" doc:"longest gap that is filled where a simulation needs every value"`
	FileOptions  `param:",inline"`
}

// check refuses options that make no sense for the quantity.
func (o SeriesOptions) check(q series.Quantity) error {
	problems := []error{o.Validate()}
	if unit := q.UserUnit(o.Unit); o.Unit != "" && (unit.Kind == units.Unknown || !q.Takes(unit.Kind)) {
		problems = append(problems, param.Errorf("unit", "%q is not a unit of %s; use one such as %s", o.Unit, q, q.Examples()))
	}
	if o.CapacityW > 0 && !q.Takes(units.Share) {
		problems = append(problems, param.Errorf("capacity_w", "does not apply to %s", q))
	}
	if o.Scale != nil && *o.Scale == 0 {
		problems = append(problems, param.Errorf("scale", "must not be 0"))
	}
	return errors.Join(problems...)
}

// unused refuses options that data from no file would ignore in silence.
func unused(options any, what string, allowed ...string) error {
	var problems []error
	for _, field := range param.Encode(options).Fields {
		if !slices.Contains(allowed, field.Key) && field.Key != "timezone" && field.Key != "max_gap" && field.Key != "path" {
			problems = append(problems, param.Errorf(field.Key, "does not apply to %s", what))
		}
	}
	return errors.Join(problems...)
}
