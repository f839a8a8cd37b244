package policy

var T = struct {
	Prior, Recency, OtherLimit, OtherSize, Usable, Soft0, Soft1, SoftH, Drain, Ext, PriceH, Stick, Far, Recall, Lag, Arr, Own, OwnWait, Sweeps, Nowcast, Tail, Fit, Order, X, Y float64
}{Prior: 0.05, Recency: 0.88, OtherLimit: 0.1, OtherSize: 0.3, Usable: 0.95, Soft0: 0.05, Soft1: 0.25, SoftH: 6, Drain: 3, Ext: 0.5, PriceH: 20, Stick: 0.01, Far: 0.05, Recall: 0.05, Lag: 1, Arr: 1, Own: 0, OwnWait: 1, Sweeps: 1, Nowcast: 1, Tail: 24}
