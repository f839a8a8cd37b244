package forecast

import "github.com/wattflow/wattflow/internal/energy/forecasting"

// The policies are the models that the other studies plan on, so their table is shared.
var policies = forecasting.Models
