package site

// Battery is a store of energy with a constant efficiency. Its power is positive when it charges:
//
//	stored after = stored + power × hours × OneWay   when charging
//	stored after = stored + power × hours / OneWay   when discharging
type Battery struct {
	Capacity KWh
	MaxPower KW
	Initial  KWh     // what it holds at the start, and at least at the end
	OneWay   float64 // the efficiency of charging, and of discharging
}

// After returns what is stored after some hours at a power.
func (b Battery) After(stored KWh, power KW, hours float64) KWh {
	if power > 0 {
		return stored + power.Over(hours)*KWh(b.OneWay)
	}
	return stored + power.Over(hours)/KWh(b.OneWay)
}

// PowerFor is the inverse of After: the power that changes what is stored by some energy.
func (b Battery) PowerFor(change KWh, hours float64) KW {
	if change > 0 {
		return (change / KWh(b.OneWay)).Per(hours)
	}
	return (change * KWh(b.OneWay)).Per(hours)
}

// Limit cuts a power to what the battery can do. It feeds only the site's own load.
func (b Battery) Limit(power KW, stored KWh, load KW, hours float64) KW {
	lowest := max(-b.MaxPower, -load, b.PowerFor(-stored, hours))
	highest := min(b.MaxPower, b.PowerFor(b.Capacity-stored, hours))
	return max(lowest, min(power, highest))
}

// SelfConsumption is the usual rule of a solar battery: store the surplus, and cover the load.
// It never draws on the initial charge. Putting that back from the grid would cost a
// baseline money, and so credit other policies with a false saving.
func (s *Site) SelfConsumption(c Conditions, load KW, stored KWh) KW {
	return max(KW(c[Solar])-load, s.Battery.PowerFor(s.Battery.Initial-stored, s.StepHours()))
}

// SelfConsumingPowers returns the battery's power in each billed step under SelfConsumption.
func (in *Instance) SelfConsumingPowers(busyNodes []float64) []KW {
	powers := make([]KW, len(in.Truth))
	stored := in.Battery.Initial
	for k, c := range in.Truth {
		load := in.Load(c, busyNodes[k])
		powers[k] = in.Battery.Limit(in.SelfConsumption(c, load, stored), stored, load, in.StepHours())
		stored = in.Battery.After(stored, powers[k], in.StepHours())
	}
	return powers
}
