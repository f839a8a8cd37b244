// Package vms reads and generates what virtual machines need over time, and
// reads servers' power curves.
package vms

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Source is the load of some VMs: tables, PlanetLab traces, Bitbrains traces or a generator.
type Source struct {
	Path                  param.Files   `param:"path,short" doc:"a table timestamp,vm,cpu, or a folder of PlanetLab or Bitbrains traces"`
	Generate              *Generator    `param:"generate" unset:"none" doc:"synthetic web VMs, in place of files"`
	CPUScale              float64       `param:"cpu_scale" default:"1" above:"0" max:"1e6" doc:"multiplies every need: 0.01 for a table in percent, 2 for PlanetLab VMs of two CPUs"`
	MaxGap                time.Duration `param:"max_gap" default:"3h" min:"0s" doc:"longest gap in which a VM keeps its last value; in a longer one it is off"`
	Date                  string        `param:"date" default:"2011-03-03" doc:"day on which PlanetLab traces begin, since they hold no time"`
	datasets.TableOptions `param:",inline"`
}

// Seeded reports whether the load is generated.
func (s Source) Seeded() bool { return s.Generate != nil }

// Version changes when the same input would give another load.
func (s Source) Version() int {
	if s.Seeded() && s.Generate.Requests != nil {
		return 1 + datasets.VersionOf(s.Generate.Requests.Path.Items...)
	}
	return 1 + datasets.VersionOf(s.Path.Items...)
}

// Validate checks what can be checked without reading.
func (s Source) Validate() error {
	if s.Path.Given() == s.Seeded() {
		return errors.New("give either a path or generate")
	}
	if _, err := time.Parse(time.DateOnly, s.Date); err != nil {
		return param.Errorf("date", "expected a date such as 2011-03-03, found %q", s.Date)
	}
	return s.TableOptions.Validate()
}

// Load reads or generates at least one VM. VMs come in the order in which they first appear.
func (s Source) Load(ctx context.Context, seed int64, note func(string)) (Load, error) {
	if note == nil {
		note = func(string) {}
	}
	if err := s.Validate(); err != nil {
		return Load{}, err
	}
	c := &collector{scale: s.CPUScale, index: map[string]int{}}
	if s.Seeded() {
		if err := s.Generate.generate(ctx, seed, c, note); err != nil {
			return Load{}, err
		}
	}
	for _, file := range s.Path.Items {
		if err := errors.Join(ctx.Err(), s.read(ctx, file, c, note)); err != nil {
			return Load{}, err
		}
	}
	return c.finish(s.MaxGap, note)
}

var (
	planetLabStart  = regexp.MustCompile(`^\s*"?-?[\d.]+"?[ \t]*(\n|$)`)
	bitbrainsHeader = []byte("cpu capacity provisioned")
)

// read tells a file's format from its first lines.
func (s Source) read(ctx context.Context, file param.File, c *collector, note func(string)) error {
	const headLength = 2000
	// What is not text may still be a table, and ReadTable says what is wrong if it is not.
	text, err := datasets.ReadText(file)
	if errors.As(err, new(interface{ Transient() })) {
		return err
	}
	head := text[:min(len(text), headLength)]
	switch {
	case planetLabStart.Match(head):
		return s.readPlanetLab(file, text, c)
	case bytes.Contains(bytes.ToLower(head), bitbrainsHeader):
		return s.readBitbrains(ctx, file, c)
	}
	return s.readTable(ctx, file, c, note)
}
