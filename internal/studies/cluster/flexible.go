package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// flexible says which jobs have opted in to being deferred. A nil one takes all.
type flexible struct {
	Jobs         string   `param:"jobs,short" oneof:"all" unset:"all" doc:"lets every job be deferred"`
	QOS          []string `param:"qos,single" unset:"any" doc:"the job's QOS must be listed"`
	Partition    []string `param:"partition,single" unset:"any" doc:"the job's partition must be listed"`
	Account      []string `param:"account,single" unset:"any" doc:"the job's account must be listed"`
	User         []string `param:"user,single" unset:"any" doc:"the job's owner must be listed"`
	Comment      []string `param:"comment,single" unset:"any" doc:"the job's comment must have a listed word"`
	MinNodes     float64  `param:"min_nodes" default:"0" min:"0" doc:"fewest nodes that the job must take"`
	MinNodeHours float64  `param:"min_node_hours" default:"0" min:"0" doc:"least product of the job's nodes and its time limit in hours"`
	Share        *float64 `param:"share" min:"0" max:"1" unset:"1" doc:"share of the jobs that opt in, drawn by their IDs"`
}

// nameTest is a list of names, and the field of a job that must have one.
type nameTest struct {
	key, value string
	names      []string
	matches    func(value, name string) bool
}

func (f *flexible) nameTests(job *datasets.LoggedJob) [5]nameTest {
	equal := func(a, b string) bool { return a == b }
	return [...]nameTest{
		{"qos", job.QOS, f.QOS, strings.EqualFold}, // Slurm lowers the case of these two
		{"account", job.Account, f.Account, strings.EqualFold},
		{"partition", job.Partition, f.Partition, equal},
		{"user", job.User, f.User, equal},
		{"comment", job.Comment, f.Comment, hasWord},
	}
}

// Validate refuses an empty list or name, which would opt in jobs that nobody marked.
func (f flexible) Validate() error {
	for _, test := range f.nameTests(new(datasets.LoggedJob)) {
		if test.names != nil && len(test.names) == 0 || slices.Contains(test.names, "") {
			return param.Errorf(test.key, "needs a name; leave the key out to take any")
		}
	}
	return nil
}

// isStated reports whether a rule has a condition, or says that it takes all jobs.
func (f *flexible) isStated() bool {
	if f == nil {
		return false
	}
	tests := f.nameTests(new(datasets.LoggedJob))
	return f.Jobs != "" || f.MinNodes > 0 || f.MinNodeHours > 0 || f.Share != nil ||
		slices.ContainsFunc(tests[:], func(test nameTest) bool { return len(test.names) > 0 })
}

// matches reports whether a job that fills some nodes may be deferred. It reads only what is
// known once the job is submitted.
func (f *flexible) matches(job *datasets.LoggedJob, nodes float64) bool {
	if f == nil {
		return true
	}
	for _, test := range f.nameTests(job) {
		if len(test.names) > 0 && !slices.ContainsFunc(test.names, func(name string) bool { return test.matches(test.value, name) }) {
			return false
		}
	}
	large := nodes >= f.MinNodes && (job.LimitS == 0 || nodes*job.LimitS/3600 >= f.MinNodeHours)
	return large && (f.Share == nil || lot(job.ID) < *f.Share)
}

func hasWord(comment, word string) bool {
	words := strings.FieldsFunc(comment, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' })
	return comment == word || slices.Contains(words, word)
}

// lot gives a job a number in [0, 1), the same in every run and for each of its requeues. So a
// larger share holds the jobs of a smaller one.
func lot(id string) float64 {
	id, _, _ = strings.Cut(id, "#")
	sum := sha256.Sum256([]byte(id))
	return float64(binary.BigEndian.Uint32(sum[:])) / (1 << 32)
}
