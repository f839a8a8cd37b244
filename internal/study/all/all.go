// Package all is the registry of studies.
package all

import (
	"github.com/wattflow/wattflow/internal/study"
)

// Studies lists every study, in the order that the CLI shows them.
var Studies = study.Registry{
	// One line per study.
}
