package sitespec

import (
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// CheckClock checks the parameters timezone and step.
func CheckClock(timezone string, step time.Duration) error {
	if _, err := datasets.LoadZone(timezone); err != nil {
		return param.Errorf("timezone", "%v", err)
	}
	if step%time.Second != 0 {
		return param.Errorf("step", "must be a whole number of seconds")
	}
	return nil
}
