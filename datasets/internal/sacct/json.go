package sacct

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wattflow/wattflow/datasets/internal/sheet"
)

// scalar is a value as a cell. Newer releases of Slurm wrap a number as
// {"set": true, "infinite": false, "number": 5}, and a state as a list.
type scalar string

// UnmarshalJSON takes each of those forms.
func (s *scalar) UnmarshalJSON(data []byte) (err error) {
	switch jsontext.Value(data).Kind() {
	case '{':
		var wrapped struct {
			Set, Infinite bool
			Number        scalar
		}
		if err = json.Unmarshal(data, &wrapped, anyCase); wrapped.Set && !wrapped.Infinite {
			*s = wrapped.Number
		}
	case '[':
		var states []scalar
		if err = json.Unmarshal(data, &states); len(states) > 0 {
			*s = states[0]
		}
	case '"':
		err = json.Unmarshal(data, (*string)(s), anyCase)
	case '0':
		if text := string(data); text != "4294967294" && text != "4294967295" { // Slurm's NO_VAL and INFINITE
			*s = scalar(text)
		}
	}
	return err
}

// positive returns a number of which 0 means "none".
func (s scalar) positive() string {
	if s == "0" {
		return ""
	}
	return string(s)
}

var anyCase = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

type job struct {
	JobID, AllocationNodes, User, Account, Partition, QOS scalar

	Array   struct{ JobID, TaskID scalar }
	Het     struct{ JobID, JobOffset scalar }
	Comment struct{ Job scalar }
	State   struct{ Current scalar }
	Time    struct{ Submission, Eligible, Start, End, Elapsed, Limit scalar }
	TRES    struct {
		Allocated []struct{ Type, Name, Count scalar }
	}
}

var jsonHeader = strings.Fields("JobID Submit Eligible Start End ElapsedRaw TimelimitRaw NNodes AllocTRES State User Account Partition QOS Comment")

func (j job) cells() []string {
	id := j.JobID
	if j.Array.JobID.positive() != "" && j.Array.TaskID != "" {
		id = j.Array.JobID + "_" + j.Array.TaskID
	} else if j.Het.JobID.positive() != "" {
		id = j.Het.JobID + "+" + cmp.Or(j.Het.JobOffset, "0")
	}
	var resources []string
	for _, r := range j.TRES.Allocated {
		if _, err := strconv.ParseUint(string(r.Count), 10, 63); err == nil { // an unmetered job's energy is null or negative
			resources = append(resources, strings.TrimSuffix(string(r.Type+"/"+r.Name), "/")+"="+string(r.Count))
		}
	}
	t := j.Time
	return []string{
		string(id), t.Submission.positive(), t.Eligible.positive(), t.Start.positive(), t.End.positive(), string(t.Elapsed), string(t.Limit),
		string(j.AllocationNodes), strings.Join(resources, ","), string(j.State.Current),
		string(j.User), string(j.Account), string(j.Partition), string(j.QOS), string(j.Comment.Job),
	}
}

// addJSON adds the jobs of one document, or of several in a row.
func addJSON(b *sheet.Builder, text []byte) error {
	decoder, count := jsontext.NewDecoder(bytes.NewBuffer(text), anyCase), 0
	err := b.AddRow(0, jsonHeader...)
	for err == nil {
		var document struct {
			Jobs   []job
			Errors []struct{ Description, Error string }
		}
		if err := json.UnmarshalDecode(decoder, &document, anyCase); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("line %d: this is not the JSON of sacct: %w", 1+bytes.Count(text[:decoder.InputOffset()], []byte("\n")), err)
		}
		if len(document.Errors) > 0 {
			return fmt.Errorf("sacct reported an error, so jobs may be missing: %.200q", cmp.Or(document.Errors[0].Description, document.Errors[0].Error))
		}
		for _, j := range document.Jobs {
			count++
			err = cmp.Or(err, b.AddRow(count, j.cells()...))
		}
	}
	return err
}
