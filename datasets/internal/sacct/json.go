package sacct

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/wattflow/wattflow/datasets/internal/sheet"
)

// scalar returns a value as a cell. Newer releases of Slurm wrap a number as
// {"set": true, "infinite": false, "number": 5}, and a state as a list.
func scalar(value gjson.Result) string {
	switch {
	case value.IsArray():
		return value.Get("0").String()
	case value.IsObject() && value.Get("set").Bool() && !value.Get("infinite").Bool():
		return value.Get("number").String()
	case value.IsObject(), value.Raw == "4294967294", value.Raw == "4294967295": // Slurm's NO_VAL and INFINITE
		return ""
	}
	return value.String()
}

var jsonHeader = strings.Fields("JobID Submit Eligible Start End ElapsedRaw TimelimitRaw NNodes AllocTRES State User Account Partition QOS Comment")

func cellsOf(job map[string]gjson.Result) []string {
	id, when := scalar(job["job_id"]), func(name string) string { return scalar(job["time"].Get(name)) }
	if array, task := job["array"].Get("job_id"), scalar(job["array"].Get("task_id")); array.Int() > 0 && task != "" {
		id = array.String() + "_" + task
	} else if het := job["het"].Get("job_id"); het.Int() > 0 {
		id = het.String() + "+" + cmp.Or(scalar(job["het"].Get("job_offset")), "0")
	}
	var resources []string
	for _, r := range job["tres"].Get("allocated").Array() {
		if count := scalar(r.Get("count")); count != "" && count[0] != '-' { // an unmetered job's energy is null or negative
			resources = append(resources, strings.TrimSuffix(r.Get("type").Str+"/"+r.Get("name").Str, "/")+"="+count)
		}
	}
	return []string{
		id, when("submission"), when("eligible"), when("start"), when("end"), when("elapsed"), when("limit"),
		scalar(job["allocation_nodes"]), strings.Join(resources, ","), scalar(job["state"].Get("current")),
		scalar(job["user"]), scalar(job["account"]), scalar(job["partition"]), scalar(job["qos"]), scalar(job["comment"].Get("job")),
	}
}

// addJSON adds the jobs of one document or of several in a row, or those that jq has picked from them.
func addJSON(b *sheet.Builder, text []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	count, err := 0, b.AddRow(0, jsonHeader...)
	for err == nil {
		raw, fault := decoder.ReadValue()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](fault); ok {
			return fmt.Errorf("line %d: this is not the JSON of sacct: %w", 1+bytes.Count(text[:syntax.ByteOffset], []byte("\n")), syntax.Err)
		} else if fault != nil { // in memory, only the end
			break
		}
		jobs := gjson.ParseBytes(raw)
		if reported := jobs.Get("errors.0"); reported.Exists() {
			return fmt.Errorf("sacct reported an error, so jobs may be missing: %.200q", cmp.Or(reported.Get("description").Str, reported.Get("error").Str))
		} else if listed := jobs.Get("jobs"); listed.Exists() {
			jobs = listed
		}
		for _, job := range jobs.Array() {
			count++
			err = cmp.Or(err, b.AddRow(count, cellsOf(job.Map())...))
		}
	}
	return err
}
