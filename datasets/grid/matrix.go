package grid

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Matrix is the expected time to compute (ETC) of each job on each resource.
type Matrix struct {
	Jobs, Resources []string  // ids, which are empty if the input names none
	RunS            []float64 // by job, then by resource; not negative; +Inf for an ineligible pair
}

// Row returns a job's run times.
func (m Matrix) Row(job int) []float64 {
	return m.RunS[job*len(m.Resources) : (job+1)*len(m.Resources)]
}

func unnamed(runS []float64, resources int) Matrix {
	return Matrix{make([]string, len(runS)/resources), make([]string, resources), runS}
}

// MatrixSource is a matrix of run times: Braun's layout, a table or a generator.
type MatrixSource struct {
	Path                  param.File `param:"path,short" doc:"run times job by job, after an optional line with the counts of jobs and resources; or a table with a column per resource"`
	Resources             *int       `param:"resources" min:"1" unset:"from the file" doc:"count of resources, for a list of run times with no size line"`
	datasets.TableOptions `param:",inline"`
	Generate              *MatrixGenerator `param:"generate" unset:"none" doc:"a synthetic matrix, in place of a file"`
}

// Seeded reports whether the matrix is generated.
func (s MatrixSource) Seeded() bool { return s.Generate != nil }

// Version changes when the same input would give another matrix.
func (s MatrixSource) Version() int { return 1 + datasets.VersionOf(s.Path) }

// Validate checks what can be checked without reading.
func (s MatrixSource) Validate() error {
	if s.Seeded() && s.Resources != nil {
		return param.Errorf("resources", "describes a file; use generate.resources")
	}
	return validateSource(s.Path, s.Seeded(), s.TableOptions)
}

// Load returns a matrix of at least one job and one resource.
func (s MatrixSource) Load(ctx context.Context, seed int64, note func(string)) (Matrix, error) {
	if s.Seeded() {
		return s.Generate.matrix(seed), nil
	}
	var m Matrix
	// What is not text may still be a table, and the table's reader says why not.
	text, err := datasets.ReadText(s.Path)
	if err == nil && len(s.Columns) == 0 && beginsWithNumbers(text) {
		m, err = s.readBare(ctx, text, note)
	} else {
		m, err = s.readTable(ctx, hasUnnamedCorner(text), note)
	}
	if err == nil && s.Resources != nil && *s.Resources != len(m.Resources) {
		err = fmt.Errorf("%s: the file has %d resources, and the resources option says %d", s.Path.Name, len(m.Resources), *s.Resources)
	}
	return m, err
}

// looksLikeRunTimes catches a first job that was taken for a header. Beside a
// column of ids, whole numbers are the resources' names.
func looksLikeRunTimes(headers []string, hasIDs bool) bool {
	numbers := 0
	for _, header := range headers {
		if strings.Trim(header, "0123456789.,") == "" && (!hasIDs || strings.Count(header, ".")+strings.Count(header, ",") == 1) {
			numbers++
		}
	}
	return 2*numbers >= len(headers)
}

// hasUnnamedCorner reports whether a table's first header is empty, as pandas and R write the rows' labels.
func hasUnnamedCorner(text []byte) bool {
	text = bytes.TrimPrefix(bytes.TrimLeft(text, "\n"), []byte(`""`))
	return len(text) > 0 && (text[0] == ',' || text[0] == ';' || text[0] == '\t')
}

func (s MatrixSource) readTable(ctx context.Context, unnamedCorner bool, note func(string)) (Matrix, error) {
	id := datasets.Column{Name: "id", Synonyms: []string{"job", "job_id", "task", "task_id", "name", "jobs", "tasks", "Unnamed: 0"}}
	if unnamedCorner {
		id.Synonyms = append(id.Synonyms, "")
	}
	runTimes := datasets.Column{Rest: true, Type: datasets.Number, Blanks: []string{"inf", "+inf", "infinity"}}
	table, ids, err := readTable(ctx, s.Path, s.TableOptions, []datasets.Column{id, runTimes}, note)
	if err != nil {
		return Matrix{}, err
	}
	m := Matrix{Jobs: ids, Resources: table.Rest()}
	if len(m.Resources) == 0 {
		return Matrix{}, fmt.Errorf("%s: a matrix needs a column of run times for each resource, and has none", s.Path.Name)
	}
	if looksLikeRunTimes(m.Resources, table.Has("id")) {
		return Matrix{}, fmt.Errorf("%s: the first row, from %q on, looks like run times; name the resources in a header, or leave only plain numbers in the file",
			s.Path.Name, m.Resources[0])
	}
	if !table.Has("id") {
		datasets.Noter(s.Path, note)("no column names the jobs, so all %d columns, from %q on, are resources", len(m.Resources), m.Resources[0])
	}
	m.RunS = make([]float64, len(m.Jobs)*len(m.Resources))
	empty := 0
	for r, name := range m.Resources {
		for job, run := range table.Numbers(name) {
			if math.IsNaN(run) {
				run, empty = math.Inf(1), empty+1
			}
			m.Row(job)[r] = math.Abs(run) // never -0
		}
	}
	if empty > 0 {
		datasets.Noter(s.Path, note)("an empty cell means that the job cannot run on that resource (%d of them)", empty)
	}
	return m, nil
}
