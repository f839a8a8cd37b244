package feedstest

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	day, halfHour = 24 * time.Hour, 30 * time.Minute
	minuteLayout  = "2006-01-02T15:04Z"
)

// QuarterHoursFrom is when prices change from hours to quarters of an hour.
var QuarterHoursFrom = time.Date(2025, 9, 30, 22, 0, 0, 0, time.UTC)

type object = map[string]any

type request struct {
	*http.Request
	now   time.Time
	value func(Quantity, time.Time) float64
}

var routes = map[string]func(request) (status int, reply any){
	"/v1/forecast":           openMeteo,
	"/intensity/{from}/{to}": carbonIntensity,
	"/regional/intensity/{from}/fw48h/postcode/{postcode}": carbonIntensity,
	"/v3/carbon-intensity/{kind}":                          electricityMaps,
	"/price":                                               energyCharts,
	"/api/v1/query_range":                                  prometheus,
}

// orNull returns a value, or nil for NaN.
func (r request) orNull(q Quantity, start time.Time) any {
	if value := r.value(q, start); !math.IsNaN(value) {
		return value
	}
	return nil
}

func (r request) whole(key string) int64 {
	number, _ := strconv.ParseInt(r.FormValue(key), 10, 64)
	return number
}

// openMeteo serves irradiance for any variable, stamped at its hour's end. A run is there six hours after its time.
func openMeteo(r request) (int, any) {
	today := r.now.Truncate(day)
	from, to := today.AddDate(0, 0, -int(r.whole("past_days"))), today.AddDate(0, 0, int(r.whole("forecast_days")))
	if r.FormValue("run") != "" {
		from, _ = time.Parse("2006-01-02T15:04", r.FormValue("run"))
		if to = from.Add(3 * day); from.IsZero() || r.now.Sub(from) < 6*time.Hour {
			return http.StatusBadRequest, object{"error": true, "reason": "no such run"}
		}
	}
	if r.whole("past_days") > 92 || r.whole("forecast_days") > 16 || r.FormValue("timeformat") != "unixtime" || r.FormValue("latitude") == "" {
		return http.StatusBadRequest, object{"error": true, "reason": "a parameter is out of range"}
	}
	hourly := map[string][]any{}
	for at := from; at.Before(to); at = at.Add(time.Hour) {
		hourly["time"] = append(hourly["time"], at.Unix())
		for name := range strings.SplitSeq(r.FormValue("hourly"), ",") {
			hourly[name] = append(hourly[name], r.orNull(Irradiance, at.Add(-time.Hour)))
		}
	}
	return http.StatusOK, object{"utc_offset_seconds": 0, "hourly": hourly}
}

// carbonIntensity serves each half hour that ends in the range.
func carbonIntensity(r request) (int, any) {
	from, _ := time.Parse(minuteLayout, r.PathValue("from"))
	to, _ := time.Parse(minuteLayout, r.PathValue("to"))
	postcode := r.PathValue("postcode")
	if postcode != "" {
		to = from.Add(2 * day)
	}
	if from.IsZero() || to.Before(from) || to.Sub(from) > 14*day || len(postcode) > 4 {
		return http.StatusBadRequest, object{"error": object{"code": "400 Bad Request", "message": "the range or the postcode is not valid"}}
	}
	rows := []object{}
	for start := from.Add(-1).Truncate(halfHour); !start.Add(halfHour).After(to) && start.Before(r.now.Add(2*day)); start = start.Add(halfHour) {
		intensity := object{"forecast": r.orNull(CarbonForecast, start), "index": "moderate"}
		if postcode == "" {
			if intensity["actual"] = r.orNull(Carbon, start); start.Add(halfHour).After(r.now) {
				intensity["actual"] = nil
			}
		}
		rows = append(rows, object{"from": start.Format(minuteLayout), "to": start.Add(halfHour).Format(minuteLayout), "intensity": intensity})
	}
	if postcode != "" {
		return http.StatusOK, object{"data": object{"regionid": 12, "postcode": postcode, "data": rows}}
	}
	return http.StatusOK, object{"data": rows}
}

// electricityMaps forecasts 12 hours ahead. The token "free" covers only the last 24 hours.
func electricityMaps(r request) (int, any) {
	kind, hour := r.PathValue("kind"), r.now.Truncate(time.Hour)
	if kind != "history" && r.Header.Get("auth-token") == "free" {
		return http.StatusUnauthorized, object{"error": "the token does not cover this path"}
	}
	list, q, from, to := kind, Carbon, hour.Add(-23*time.Hour), hour.Add(time.Hour)
	switch kind {
	case "forecast":
		q, from, to = CarbonForecast, hour, hour.Add(12*time.Hour)
	case "past-range":
		list = "data"
		from, _ = time.Parse(time.RFC3339, r.FormValue("start"))
		if to, _ = time.Parse(time.RFC3339, r.FormValue("end")); !to.After(from) || to.Sub(from) > 10*day {
			return http.StatusBadRequest, object{"error": "the range is not within 10 days"}
		}
	}
	rows := []object{}
	for at := from; at.Before(to) && (q == CarbonForecast || !at.After(hour)); at = at.Add(time.Hour) {
		rows = append(rows, object{"datetime": at.Format("2006-01-02T15:04:05.000Z"), "carbonIntensity": r.orNull(q, at), "isEstimated": r.now.Sub(at) < 2*time.Hour})
	}
	return http.StatusOK, object{"zone": r.FormValue("zone"), list: rows}
}

// energyCharts publishes the next day's prices at noon UTC, and leaves out a missing one.
func energyCharts(r request) (int, any) {
	var seconds, prices []any
	published := r.now.Add(12 * time.Hour).Truncate(day).Add(22 * time.Hour)
	for at := time.Unix(r.whole("start"), 0).UTC(); at.Unix() <= r.whole("end") && at.Before(published); at = at.Add(15 * time.Minute) {
		if price := r.orNull(Price, at); price != nil && (at.Minute() == 0 || !at.Before(QuarterHoursFrom)) {
			seconds, prices = append(seconds, at.Unix()), append(prices, price)
		}
	}
	if seconds == nil {
		return http.StatusNotFound, "no content available"
	}
	return http.StatusOK, object{"unix_seconds": seconds, "price": prices, "unit": "No Unit", "deprecated": false}
}

// prometheus serves the mean of the step before each stamp. The query "racks" has two series, the second twice the first.
func prometheus(r request) (int, any) {
	start, end, step := r.whole("start"), r.whole("end"), r.whole("step")
	if step <= 0 || end < start || (end-start)/step > 11000 {
		return http.StatusBadRequest, object{"status": "error", "errorType": "bad_data", "error": "exceeded maximum resolution"}
	}
	labels, result := []object{{}}, []object{}
	if r.FormValue("query") == "racks" {
		labels = []object{{"rack": "north"}, {"rack": "south"}}
	}
	for i, metric := range labels {
		var values [][]any
		for at := start; at <= end; at += step {
			values = append(values, []any{at, strconv.FormatFloat(float64(i+1)*r.value(Meter, time.Unix(at-step, 0)), 'f', -1, 64)})
		}
		result = append(result, object{"metric": metric, "values": values})
	}
	return http.StatusOK, object{"status": "success", "data": object{"resultType": "matrix", "result": result}}
}
