// Package study is the interface that every study fills in.
//
// A study turns a trial into a small graph of stages, without running any:
//
//	func trialGraph(t study.Trial[Inputs, Params]) (study.Ref[study.Verdict], error) {
//		jobs := study.Input(t.Inputs.Jobs, t.Seed)
//		schedule := scheduleStage.Of(scheduleArgs{jobs, t.Policy})
//		return evaluateStage.Of(evaluateArgs{jobs, schedule}), nil
//	}
//
// A stage's key is a hash of its name, its version and its arguments, in which
// a Ref counts as its own key and a file as its content. So a stage must read
// nothing but its arguments, and should be given no more than it reads: a stage
// that is not given the seed runs once for all seeds. Arguments, and the outputs
// of stored stages, are plain data as package codec defines it.
//
// Values that come from a Ref are shared between trials and goroutines, and
// must not be changed.
package study
