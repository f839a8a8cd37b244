// Package all is the registry of studies.
package all

import (
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/carbon"
	"github.com/wattflow/wattflow/internal/study/dag"
	"github.com/wattflow/wattflow/internal/study/forecast"
	"github.com/wattflow/wattflow/internal/study/grid"
	"github.com/wattflow/wattflow/internal/study/placement"
	"github.com/wattflow/wattflow/internal/study/rightsize"
	"github.com/wattflow/wattflow/internal/study/solar"
)

// Studies lists every study, in the order that the CLI shows them.
var Studies = study.Registry{
	forecast.Study,
	solar.Study,
	carbon.Study,
	rightsize.Study,
	grid.Study,
	dag.Study,
	placement.Study,
}
