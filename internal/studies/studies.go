// Package studies is the registry of studies.
package studies

import (
	"github.com/wattflow/wattflow/internal/studies/carbon"
	"github.com/wattflow/wattflow/internal/studies/cluster"
	"github.com/wattflow/wattflow/internal/studies/dag"
	"github.com/wattflow/wattflow/internal/studies/forecast"
	"github.com/wattflow/wattflow/internal/studies/grid"
	"github.com/wattflow/wattflow/internal/studies/placement"
	"github.com/wattflow/wattflow/internal/studies/rightsize"
	"github.com/wattflow/wattflow/internal/studies/solar"
	"github.com/wattflow/wattflow/internal/study"
)

// All lists every study, in the order that the CLI shows them.
var All = study.Registry{
	forecast.Study,
	solar.Study,
	carbon.Study,
	cluster.Study,
	rightsize.Study,
	grid.Study,
	dag.Study,
	placement.Study,
}
