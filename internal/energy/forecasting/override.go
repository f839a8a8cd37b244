package forecasting

import (
	"cmp"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

// Override has the keys of Params, for one of several series. None has a default, so that
// what it leaves unset follows Params through a sweep or a policy's own parameters.
type Override struct {
	Model        string        `param:"model,short" oneof:"deepar|deepar-paper|ensemble|seasonal-naive|empirical|file|oracle" unset:"the shared one" doc:"what makes this forecast"`
	Horizon      time.Duration `param:"horizon" above:"0s" max:"8784h" unset:"the shared one" doc:"how far ahead it reaches"`
	History      time.Duration `param:"history" above:"0s" unset:"the shared one" doc:"how much history it uses"`
	Refit        time.Duration `param:"refit" above:"0s" unset:"the shared one" doc:"time after which it trains again"`
	Samples      int           `param:"samples" min:"1" max:"100000" unset:"the shared one" doc:"paths that DeepAR draws"`
	Context      time.Duration `param:"context" above:"0s" unset:"the shared one" doc:"stretch that the network reads"`
	Layers       int           `param:"layers" min:"1" max:"16" unset:"the shared one" doc:"recurrent layers"`
	Hidden       int           `param:"hidden" min:"1" max:"512" unset:"the shared one" doc:"cells in a layer"`
	Cell         string        `param:"cell" oneof:"lstm|gru" unset:"the shared one" doc:"kind of recurrent cell"`
	Likelihood   string        `param:"likelihood" oneof:"gaussian|student-t|negative-binomial" unset:"the shared one" doc:"the network's distribution"`
	Dropout      *float64      `param:"dropout" min:"0" below:"1" unset:"the shared one" doc:"dropout in training"`
	BatchSize    int           `param:"batch_size" min:"1" max:"10000" unset:"the shared one" doc:"windows in a training batch"`
	LearningRate float64       `param:"learning_rate" above:"0" unset:"the shared one" doc:"step size of Adam"`
	Batches      *int          `param:"batches" min:"1" max:"10000000" unset:"the shared one" doc:"training steps"`
	File         param.File    `param:"file" unset:"the shared one" doc:"forecast of this series, for the file model, which is then the default"`
}

// With returns the parameters with whatever an override, which may be nil, sets.
func (p Params) With(o *Override) Params {
	if o == nil {
		return p
	}
	s, n := &p.Settings, &p.Settings.Network
	p.Model, s.Horizon, s.Samples = cmp.Or(o.Model, p.Model), cmp.Or(o.Horizon, s.Horizon), cmp.Or(o.Samples, s.Samples)
	n.Context, n.Layers, n.Hidden = cmp.Or(o.Context, n.Context), cmp.Or(o.Layers, n.Layers), cmp.Or(o.Hidden, n.Hidden)
	n.Cell, n.Likelihood = cmp.Or(o.Cell, n.Cell), cmp.Or(o.Likelihood, n.Likelihood)
	n.BatchSize, n.LearningRate, n.Batches = cmp.Or(o.BatchSize, n.BatchSize), cmp.Or(o.LearningRate, n.LearningRate), cmp.Or(o.Batches, n.Batches)
	s.Refit = cmp.Or(o.Refit, s.Refit)
	if o.History > 0 {
		s.History = &o.History
	}
	if o.Dropout != nil {
		n.Dropout = *o.Dropout
	}
	if o.File.Given() {
		p.Model, s.File = cmp.Or(p.Model, fileModel), o.File
	}
	return p
}

// IsOracle reports whether the forecast is the truth.
func (p Params) IsOracle() bool { return p.Model == oracleModel }

// SameFile reports whether both forecasts are read from one file.
func (p Params) SameFile(other Params) bool {
	return p.Model == fileModel && other.Model == fileModel && p.Settings.File.Hash == other.Settings.File.Hash
}
