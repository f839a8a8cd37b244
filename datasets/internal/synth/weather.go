// Package synth holds the random processes behind the generators. Each is a
// function that is called once per step, in order, with the local time.
package synth

import (
	"math"
	"math/rand/v2"
	"time"
)

// Drift returns a first-order autoregression of unit variance that forgets over the given time.
func Drift(random *rand.Rand, step, memory time.Duration) func() float64 {
	keep := math.Exp(-step.Seconds() / memory.Seconds())
	fresh, x := math.Sqrt(1-keep*keep), random.NormFloat64()
	return func() float64 {
		x = keep*x + fresh*random.NormFloat64()
		return x
	}
}

// standardHour is the hour of the day without summer time, which the sun ignores.
func standardHour(t time.Time) float64 {
	if t.IsDST() {
		return clockHour(t) - 1
	}
	return clockHour(t)
}

func clockHour(t time.Time) float64 {
	hour, minute, second := t.Clock()
	return float64(hour) + float64(minute)/60 + float64(second)/3600
}

// clearSky returns the irradiance on level ground as a share of 1,000 W/m²:
// 1.098 cos z exp(−0.059 / cos z) (Haurwitz 1945), with Cooper's (1969)
// declination, and the sun highest at 12:00 standard time.
func clearSky(t time.Time, latitude float64) float64 {
	const degree = math.Pi / 180
	declination := 23.45 * degree * math.Sin(2*math.Pi*float64(284+t.YearDay())/365)
	cosZenith := math.Sin(latitude*degree)*math.Sin(declination) +
		math.Cos(latitude*degree)*math.Cos(declination)*math.Cos((standardHour(t)-12)*15*degree)
	if cosZenith <= 0.01 {
		return 0
	}
	return 1.098 * cosZenith * math.Exp(-0.059/cosZenith)
}

// Sun returns clearSky under a cloud cover c in [0, 1], which lets through
// 1 − 0.8 c. The cover is a logistic function of weather fronts and of passing
// clouds, and its median is the cloudiness.
func Sun(random *rand.Rand, step time.Duration, latitude, cloudiness float64) func(time.Time) float64 {
	fronts, clouds := Drift(random, step, 36*time.Hour), Drift(random, step, time.Hour)
	bias := math.Log(cloudiness / (1 - cloudiness))
	return func(t time.Time) float64 {
		cover := 1 / (1 + math.Exp(-bias-1.6*fronts()-0.9*clouds()))
		return clearSky(t, latitude) * (1 - 0.8*cover)
	}
}

// bump is a bell of height 1 around an hour of the day, less its daily mean.
func bump(hour, centre, width float64) float64 {
	distance := math.Remainder(hour-centre, 24) / width
	return math.Exp(-distance*distance/2) - width*math.Sqrt(2*math.Pi)/24
}

// GridStress returns how hard fossil plants are working, with a mean near 0
// and a variance near 1.
func GridStress(random *rand.Rand, step time.Duration) func(time.Time) float64 {
	wind, noise := Drift(random, step, 48*time.Hour), Drift(random, step, 2*time.Hour)
	return func(t time.Time) float64 {
		hour := clockHour(t)
		summer := -math.Cos(2 * math.Pi * float64(t.YearDay()+10) / 365)
		daily := 0.6*bump(hour, 7.5, 1.5) + 1.1*bump(hour, 19.5, 2) - (1.5+0.6*summer)*bump(hour, 13, 2.8)
		weekly := 0.1
		if day := t.Weekday(); day == time.Saturday || day == time.Sunday {
			weekly = -0.25
		}
		return daily + weekly - 0.65*wind() + 0.15*noise()
	}
}

// Market returns a price signal that follows the grid's stress, with cheap
// nights and noise of its own.
func Market(stress func(time.Time) float64, random *rand.Rand, step time.Duration) func(time.Time) float64 {
	noise := Drift(random, step, 6*time.Hour)
	return func(t time.Time) float64 { return 0.85*stress(t) - 0.9*bump(clockHour(t), 3, 2.5) + 0.35*noise() }
}
