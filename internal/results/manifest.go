// Package results writes and reads a results folder: Parquet tables, the
// manifest and the spec.
package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wattflow/wattflow/internal/base/version"
	"github.com/wattflow/wattflow/internal/study"
)

// Format is the version of the results folder's layout.
const Format = 1

// The files of a results folder, beside its tables.
const (
	ManifestFile = "manifest.json"
	SpecFile     = "spec.yaml"
	ReportFile   = "report.html"
)

const product = "wattflow"

// Manifest describes a results folder well enough to report on it alone.
type Manifest struct {
	Product       string        `json:"product"`
	FormatVersion int           `json:"format_version"`
	Build         version.Build `json:"build"`
	ID            string        `json:"id"`
	Name          string        `json:"name"`
	Study         string        `json:"study"`
	// Trials counts the spec's trials, and Finished those in the tables: fewer,
	// for the finished part of a running or cancelled experiment.
	Trials   int `json:"trials"`
	Finished int `json:"finished"`
	// Failed counts the trials that are not ok, the Infeasible among them.
	Failed     int      `json:"failed"`
	Infeasible int      `json:"infeasible"`
	Policies   []string `json:"policies"`
	Baseline   string   `json:"baseline"`
	Seeds      int      `json:"seeds"`
	Sweep      []Axis   `json:"sweep"`
	// Repeat holds the keys whose RepeatPoints combinations are replicates, as seeds are.
	Repeat       []Axis `json:"repeat,omitempty"`
	RepeatPoints int    `json:"repeat_points,omitempty"`
	// Instances counts the distinct instances that a sweep point's runs met: the most at any
	// point. It is zero in folders that did not record it.
	Instances     int            `json:"instances,omitempty"`
	Headline      []string       `json:"headline"`
	Metrics       []study.Column `json:"metrics"`
	Inputs        []Input        `json:"inputs"`
	Assumptions   []string       `json:"assumptions"`
	Notes         []string       `json:"notes"`
	StageVersions map[string]int `json:"stage_versions"`
	Tables        []Table        `json:"tables"`
	// Tools has the name and version of each program that the stages needed, such as the solver.
	Tools map[string]string `json:"tools"`
	// Terms has an entry for each objective. If there are several, TermsAt gives each sweep point's.
	Terms   []Terms `json:"terms,omitempty"`
	TermsAt []int   `json:"terms_at,omitempty"`
	// Assumed lists the site's figures that the spec left to their defaults.
	Assumed []string `json:"assumed,omitempty"`
	// Tuning is the search that came before the trials, if the spec has one.
	Tuning *Tuning `json:"tuning,omitempty"`
	// Outputs are the archives that real phases left.
	Outputs []Output `json:"outputs,omitempty"`
	// Pictures are those that the report draws from the detail tables.
	Pictures []study.Picture `json:"pictures"`
}

// Runs returns how many trials a policy has at one point of the sweep.
func (m *Manifest) Runs() int { return m.Seeds * max(1, m.RepeatPoints) }

// Replicates returns the n of a row of the summary that lacks no trial.
func (m *Manifest) Replicates() int {
	if m.Instances > 1 {
		return m.Instances
	}
	return m.Runs()
}

// Axis is a swept or repeated key, and its column in trials.
type Axis struct {
	Key    string `json:"key"`
	Column string `json:"column"`
	// Policy names the one policy that the key belongs to, if it is not a key of them all.
	Policy string `json:"policy,omitempty"`
}

// Input is a file that the spec named.
type Input struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
}

// Output is a tar archive of the folder in which a phase of a trial ran.
type Output struct {
	TrialID string `json:"trial_id"`
	Phase   string `json:"phase"`
	File    string `json:"file"`
	SHA256  string `json:"sha256"`
}

// Table describes one table's file.
type Table struct {
	study.Schema
	File string `json:"file"`
	// Copies are the files that hold the same rows in other formats.
	Copies []string `json:"copies,omitempty"`
	Rows   int64    `json:"rows"`
	// RowsSHA256 covers the cells, and not the file's bytes, which vary with the
	// Parquet library.
	RowsSHA256 string `json:"rows_sha256"`
}

// Table returns the table with a name.
func (m *Manifest) Table(name string) (Table, bool) {
	for _, table := range m.Tables {
		if table.Name == name {
			return table, true
		}
	}
	return Table{}, false
}

// Write saves the manifest in a folder.
func (m *Manifest) Write(folder string) error {
	m.Product, m.FormatVersion = product, Format
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, ManifestFile), append(data, '\n'), 0o666)
}

// ReadManifest reads the manifest of a results folder.
func ReadManifest(folder string) (*Manifest, error) {
	data, err := os.ReadFile(filepath.Join(folder, ManifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a results folder: it has no %s", folder, ManifestFile)
	} else if err != nil {
		return nil, err
	}
	var m Manifest
	err = json.Unmarshal(data, &m)
	switch {
	case m.Product == product && m.FormatVersion > Format:
		return nil, fmt.Errorf("%s is in results format %d, and this wattflow reads up to format %d; upgrade wattflow",
			folder, m.FormatVersion, Format)
	case err != nil:
		return nil, fmt.Errorf("%s is not a results folder, or its %s is damaged: %w", folder, ManifestFile, err)
	case m.Product != product:
		return nil, fmt.Errorf("%s is not a results folder: its %s is not wattflow's", folder, ManifestFile)
	}
	for _, table := range m.Tables {
		if table.File != filepath.Base(table.File) || !filepath.IsLocal(table.File) {
			return nil, fmt.Errorf("%s names the file %q, which is not in the folder", filepath.Join(folder, ManifestFile), table.File)
		}
	}
	return &m, nil
}
