package sitespec

import (
	"math"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// StepMessage is the conditions of a step, as a policy's program is told them.
type StepMessage struct {
	SolarW      float64 `json:"solar_w"`
	BaseW       float64 `json:"base_load_w"`
	Carbon      float64 `json:"carbon_g_per_kwh"`
	Price       float64 `json:"price"`
	ExportPrice float64 `json:"export_price"`
}

// DescribeStep returns the message of some conditions.
func DescribeStep(c site.Conditions) StepMessage {
	return StepMessage{site.KW(c[site.Solar]).Watts(), site.KW(c[site.BaseLoad]).Watts(), c[site.Intensity], c[site.ImportPrice], c[site.ExportPrice]}
}

// DescribePast lists each series up to the period's start, with null for what is unknown.
func DescribePast(record *site.Record) map[string][]*float64 {
	past := map[string][]*float64{}
	for q, name := range [site.Quantities]string{"solar_w", "base_load_w", "carbon_g_per_kwh", "price", "export_price"} {
		past[name] = make([]*float64, record.Origin)
		for k, c := range record.Past() {
			if !math.IsNaN(c[q]) {
				past[name][k] = new(c[q] * site.Quantity(q).InputUnits())
			}
		}
	}
	return past
}
