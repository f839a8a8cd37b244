package placement

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/study"
)

type metrics struct {
	Profit       float64 `col:"profit" doc:"revenue less the cost of energy and of migrations" better:"higher" bound:"profit_bound"`
	ProfitBound  float64 `col:"profit_bound" doc:"profit that no policy can pass, even with the true needs"`
	Revenue      float64 `col:"revenue" doc:"vm_price times the SLA, over all VM-hours" better:"higher"`
	EnergyKWh    float64 `col:"energy_kwh" doc:"energy of the hosts" better:"lower"`
	MeanSLA      float64 `col:"mean_sla" doc:"mean SLA over VMs and rounds, from 0 to 1" better:"higher"`
	HostHours    float64 `col:"host_hours" doc:"hours for which hosts were on" better:"lower"`
	CPUHours     float64 `col:"cpu_hours" doc:"hours of active CPUs: each host's grants, rounded up" better:"lower"`
	Migrations   int     `col:"migrations" doc:"times that a VM changed host between rounds" better:"lower"`
	CPUModelRMSE float64 `col:"cpu_model_rmse" doc:"root mean square error of the predicted needs over the scheduled rounds, in CPUs"`
	RTModelRMSE  float64 `col:"rt_model_rmse" doc:"root mean square error of the response-time model on held-out runs, in multiples of RT0; 0 for the true formula"`
	MIPGap       float64 `col:"mip_gap" doc:"mean over the rounds of the relative gap that the solver proved; null without a solver"`
	VMHours      float64 `col:"vm_hours" doc:"hours for which VMs ran"`
}

type scheduleRow struct {
	Timestamp    time.Time `col:"timestamp" doc:"start of the round"`
	VM           string    `col:"vm" doc:"the VM's name"`
	Host         int       `col:"host" doc:"the host's number, from 0 in the order of params.hosts"`
	GivenCPU     float64   `col:"given_cpu" doc:"CPUs granted"`
	PredictedCPU float64   `col:"predicted_cpu" doc:"CPUs that the policy was told the VM needs"`
	NeedCPU      float64   `col:"need_cpu" doc:"CPUs that it needed"`
	SLA          float64   `col:"sla" doc:"SLA reached, from 0 to 1"`
}

type hostRow struct {
	Timestamp time.Time `col:"timestamp" doc:"start of the round"`
	Host      int       `col:"host" doc:"the host's number"`
	Group     string    `col:"host_group" doc:"its group's name, if it has one"`
	VMs       int       `col:"vms" doc:"VMs on the host"`
	CPUs      float64   `col:"cpus" doc:"CPUs that it has"`
	GivenCPU  float64   `col:"given_cpu" doc:"CPUs granted"`
	NeedCPU   float64   `col:"need_cpu" doc:"CPUs that its VMs needed"`
	PowerW    float64   `col:"power_w" doc:"power drawn"`
}

type roundRow struct {
	Timestamp    time.Time `col:"timestamp" doc:"start of the round"`
	HostsOn      int       `col:"hosts_on" doc:"hosts that have a VM"`
	GivenCPU     float64   `col:"given_cpu" doc:"CPUs granted"`
	PredictedCPU float64   `col:"predicted_cpu" doc:"CPUs predicted"`
	NeedCPU      float64   `col:"need_cpu" doc:"CPUs needed"`
	PowerW       float64   `col:"power_w" doc:"power of all hosts"`
	MeanSLA      float64   `col:"mean_sla" doc:"mean SLA of the VMs"`
	Migrations   int       `col:"migrations" doc:"VMs that changed host"`
	Profit       float64   `col:"profit" doc:"the round's profit"`
	ProfitBound  float64   `col:"profit_bound" doc:"profit that no placement can pass"`
}

type modelRow struct {
	Model string `col:"model" doc:"cpu for the model tree, or response_time for the regression"`
	Line  int    `col:"line" doc:"the line's number, from 1"`
	Text  string `col:"text" doc:"a line of the printed model"`
}

var (
	scheduleTable = study.NewTable[scheduleRow]("schedule", "each VM in each round")
	hostTable     = study.NewTable[hostRow]("hosts", "each host that is on in each round")
	roundTable    = study.NewTable[roundRow]("rounds", "the totals of each round")
	modelTable    = study.NewTable[modelRow]("models", "the learned models, printed")
)

// ledger adds up the rounds that the referee has accepted.
type ledger struct {
	metrics
	bounds []float64
	detail bool

	vmRounds, slaSum, squaredError float64
	hostOf                         map[int]int // by VM, in the round before

	schedule []scheduleRow
	hosts    []hostRow
	rounds   []roundRow
}

func (l *ledger) enter(ref referee, round int, p placement, uses []hostUse) {
	hours := ref.Length.Hours()
	row := roundRow{Timestamp: ref.Time(round), ProfitBound: l.bounds[round-ref.first]}
	slaSum := l.enterVMs(ref, round, p, &row)
	for host, use := range uses {
		if g := ref.fleet.hosts[host]; use.vms > 0 {
			watts := g.watts(use.given)
			row.HostsOn, row.PowerW = row.HostsOn+1, row.PowerW+watts
			l.CPUHours += hours * activeCPUs(use.given)
			if l.detail {
				l.hosts = append(l.hosts, hostRow{row.Timestamp, host, g.name, use.vms, g.cpus, use.given, use.need, watts})
			}
		}
	}
	revenue, kwh := ref.prices.VM*hours*slaSum, row.PowerW*hours/1000
	row.MeanSLA = slaSum / float64(len(p.Hosts))
	row.Profit = revenue - ref.prices.Energy*kwh - ref.prices.Migration*float64(row.Migrations)
	l.rounds = append(l.rounds, row)

	l.Profit += row.Profit
	l.ProfitBound += row.ProfitBound
	l.Revenue += revenue
	l.EnergyKWh += kwh
	l.HostHours += hours * float64(row.HostsOn)
	l.Migrations += row.Migrations
	l.slaSum += slaSum
	l.vmRounds += float64(len(p.Hosts))
	l.VMHours, l.MeanSLA, l.CPUModelRMSE = hours*l.vmRounds, l.slaSum/l.vmRounds, math.Sqrt(l.squaredError/l.vmRounds)
}

func (l *ledger) enterVMs(ref referee, round int, p placement, row *roundRow) (slaSum float64) {
	hostOf := make(map[int]int, len(p.Hosts))
	for i, vm := range ref.running(round) {
		host, given, need, predicted := p.Hosts[i], p.Grants[i], ref.need(round, vm), ref.predicted.Rounds[round-ref.first][i].Need
		sla := slaAt(responseTime(need, given), ref.prices.Alpha)
		if before, ran := l.hostOf[vm]; ran && before != host {
			row.Migrations++
		}
		hostOf[vm] = host
		slaSum += sla
		l.squaredError += square(predicted - need)
		row.GivenCPU, row.PredictedCPU, row.NeedCPU = row.GivenCPU+given, row.PredictedCPU+predicted, row.NeedCPU+need
		if l.detail {
			l.schedule = append(l.schedule, scheduleRow{row.Timestamp, ref.Names[vm], host, given, predicted, need, sla})
		}
	}
	l.hostOf = hostOf
	return slaSum
}
