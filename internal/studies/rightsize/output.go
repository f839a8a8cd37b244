package rightsize

import (
	"math"

	"github.com/wattflow/wattflow/internal/study"
)

type metrics struct {
	DurationS    float64 `col:"duration_s" doc:"time to the job's end, with probes and resizes" better:"lower" bound:"run_bound_s"`
	VCPUS        float64 `col:"vcpu_s" doc:"vCPU-seconds billed, with probes and resizes" better:"lower"`
	MemoryGBS    float64 `col:"memory_gb_s" doc:"GB-seconds billed, with probes and resizes" better:"lower"`
	RunS         float64 `col:"run_s" doc:"time of the set-up and the phases alone" better:"lower" bound:"run_bound_s"`
	RunVCPUS     float64 `col:"run_vcpu_s" doc:"vCPU-seconds of the set-up and the phases alone" better:"lower"`
	RunMemoryGBS float64 `col:"run_memory_gb_s" doc:"GB-seconds of the set-up and the phases alone" better:"lower"`
	Probes       int     `col:"probes" doc:"probes run" better:"lower"`
	Resizes      int     `col:"resizes" doc:"resizes of the job's server"`
	RunBoundS    float64 `col:"run_bound_s" doc:"run time at the largest size; null for a real job"`
	Regret       float64 `col:"regret" doc:"share of the objective lost against the best whole size, averaged over phases; null for a real job" better:"lower"`
	BestShare    float64 `col:"best_size_share" doc:"share of the phases that ran at the best whole size; null for a real job" better:"higher"`
}

type scheduleRow struct {
	Phase    string  `col:"phase" doc:"the phase; null for the set-up"`
	Step     string  `col:"step" doc:"setup, pause, probe, resize or run"`
	VCPUs    int     `col:"vcpus" doc:"vCPUs billed"`
	MemoryGB float64 `col:"memory_gb" doc:"memory billed"`
	StartS   float64 `col:"start_s" doc:"start, from the job's start"`
	EndS     float64 `col:"end_s" doc:"end, from the job's start"`
	CPU      float64 `col:"cpu_utilisation" doc:"share of the vCPUs in use, in a probe or a run"`
	Memory   float64 `col:"memory_utilisation" doc:"share of the memory in use, in a probe or a run"`
	Server   string  `col:"server" doc:"the server's ID"`
	Context  string  `col:"context" doc:"after a real phase, the store's blob with the context folder as a tar archive"`
}

type probeRow struct {
	Phase     string  `col:"phase" doc:"the phase probed"`
	Probe     int     `col:"probe" doc:"number within the phase, from 1"`
	VCPUs     int     `col:"vcpus" doc:"vCPUs of the probe's server"`
	MemoryGB  float64 `col:"memory_gb" doc:"memory of the probe's server"`
	CPU       float64 `col:"cpu_utilisation" doc:"share of the vCPUs seen in use"`
	Memory    float64 `col:"memory_utilisation" doc:"share of the memory seen in use"`
	Objective float64 `col:"objective" doc:"the objective at these readings"`
}

type surfaceRow struct {
	Phase         string  `col:"phase" doc:"the phase modelled"`
	VCPUs         int     `col:"vcpus" doc:"vCPUs at this point"`
	MemoryGB      float64 `col:"memory_gb" doc:"memory at this point"`
	CPU           float64 `col:"cpu_utilisation" doc:"predicted share of the vCPUs in use"`
	Memory        float64 `col:"memory_utilisation" doc:"predicted share of the memory in use"`
	CPUSD         float64 `col:"cpu_utilisation_sd" doc:"standard error of the CPU's prediction, if the model has one"`
	MemorySD      float64 `col:"memory_utilisation_sd" doc:"standard error of the memory's prediction, if the model has one"`
	Objective     float64 `col:"objective" doc:"predicted objective"`
	TrueObjective float64 `col:"true_objective" doc:"true objective; null for a real job"`
	Chosen        bool    `col:"chosen" doc:"whether the phase ran at this size"`
}

var (
	scheduleTable = study.NewTable[scheduleRow]("schedule", "every stretch of time for which a server was billed")
	probesTable   = study.NewTable[probeRow]("probes", "what each probe saw")
	surfaceTable  = study.NewTable[surfaceRow]("surface", "the model that kriging or adaptive fitted to each phase, on a grid of sizes")
)

func (m *metrics) bill(s step) {
	seconds := s.EndS - s.StartS
	m.DurationS = max(m.DurationS, s.EndS)
	m.VCPUS += seconds * s.Size[cpu]
	m.MemoryGBS += seconds * s.Size[memory]
	switch s.Kind {
	case stepSetup, stepRun:
		m.RunS += seconds
		m.RunVCPUS += seconds * s.Size[cpu]
		m.RunMemoryGBS += seconds * s.Size[memory]
	case stepProbe:
		m.Probes++
	case stepResize:
		m.Resizes++
	}
}

func (m *metrics) compare(in *instance, runs []step, optima []float64) {
	if in.real() {
		m.RunBoundS, m.Regret, m.BestShare = math.NaN(), math.NaN(), math.NaN()
		return
	}
	m.RunBoundS = in.SetupS
	for i, run := range runs {
		m.RunBoundS += fastest(in, run)
		if lost := 1 - in.Goal.value(run.Size, in.Phases[i].utilisation(run.Size))/optima[i]; lost > 1e-12 {
			m.Regret += lost
		} else {
			m.BestShare++
		}
	}
	m.Regret /= float64(len(runs))
	m.BestShare /= float64(len(runs))
	// The run time is a sum of differences of times, and may round to just under the bound.
	if near(m.RunS, m.RunBoundS, m.DurationS) {
		m.RunBoundS = min(m.RunBoundS, m.RunS, m.DurationS)
	}
}

func scheduleRows(in *instance, steps []step) study.Rows {
	var rows []scheduleRow
	for _, s := range steps {
		name, use := in.name(s.Phase), s.Use
		switch {
		case s.Kind == stepRun && !in.real():
			use = in.Phases[s.Phase].utilisation(s.Size)
		case s.Kind != stepRun && s.Kind != stepProbe:
			use = amounts{math.NaN(), math.NaN()}
		}
		if s.Kind == stepSetup {
			name = ""
		}
		rows = append(rows, scheduleRow{name, s.Kind, int(s.Size[cpu]), s.Size[memory], s.StartS, s.EndS, use[cpu], use[memory], s.Server, s.Context})
	}
	return scheduleTable.Rows(rows)
}

func probeRows(in *instance, steps []step) study.Rows {
	var rows []probeRow
	counts := make([]int, len(in.Phases))
	for _, s := range steps {
		if s.Kind == stepProbe {
			counts[s.Phase]++
			rows = append(rows, probeRow{
				in.name(s.Phase), counts[s.Phase], int(s.Size[cpu]), s.Size[memory], s.Use[cpu], s.Use[memory], in.Goal.value(s.Size, s.Use),
			})
		}
	}
	return probesTable.Rows(rows)
}

func surfaceRows(in *instance, surfaces [][]prediction, runs []step) study.Rows {
	var rows []surfaceRow
	for i, points := range surfaces[:min(len(surfaces), len(runs))] {
		for _, p := range points {
			truth := math.NaN()
			if !in.real() {
				truth = in.Goal.value(p.Size, in.Phases[i].utilisation(p.Size))
			}
			rows = append(rows, surfaceRow{
				in.name(i), int(p.Size[cpu]), p.Size[memory], p.Use[cpu], p.Use[memory], p.SD[cpu], p.SD[memory],
				in.Goal.value(p.Size, p.Use), truth, p.Size == runs[i].Size,
			})
		}
	}
	return surfaceTable.Rows(rows)
}
