package lab

import (
	"context"
	"errors"
	"os"

	"github.com/wattflow/wattflow/internal/base/child"
	"github.com/wattflow/wattflow/internal/bundle"
	"github.com/wattflow/wattflow/internal/diff"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
)

// Bundled describes a bundle that was written.
type Bundled struct {
	ID    string `json:"id"`
	Out   string `json:"out"`
	Files int    `json:"files"`
	// Finished says that the bundle has results to check a rerun against.
	Finished bool `json:"finished"`
	// Programs says that a rerun needs --allow-commands, and Needs what must be installed for it.
	Programs bool     `json:"programs"`
	Needs    []string `json:"needs"`
}

// Bundle writes an experiment, with the inputs that it was submitted with, to a zip file.
func (l *Lab) Bundle(ctx context.Context, experiment *runner.Experiment, out string) (Bundled, error) {
	bundled := Bundled{ID: experiment.ID, Out: out, Programs: experiment.Programs, Needs: []string{}}
	if err := bundle.CheckTarget(out); err != nil {
		return bundled, Wrong(err)
	}
	submitted, err := l.runner.SpecOf(experiment)
	if err != nil {
		return bundled, err
	}
	spec, needs, err := submitted.Portable(l.runner.Studies)
	if err != nil {
		return bundled, err
	}
	bundled.Needs = append(bundled.Needs, needs...)
	for _, files := range spec.Files {
		bundled.Files += len(files)
	}
	record, err := l.record(ctx, experiment.ID)
	if err != nil {
		return bundled, err
	}
	if bundled.Finished = record != nil; !bundled.Finished {
		return bundled, bundle.Write(out, spec, "")
	}
	return bundled, inTempFolder(func(folder string) error {
		if _, err := l.Results(ctx, experiment, folder, results.Parquet); err != nil {
			return err
		}
		return bundle.Write(out, spec, folder)
	})
}

// Compare compares two results, each named by its folder, its bundle, or its experiment's ID or name.
func (l *Lab) Compare(ctx context.Context, a, b string) (comparison *diff.Comparison, err error) {
	err = l.withResults(ctx, a, func(folderA string) error {
		return l.withResults(ctx, b, func(folderB string) (err error) {
			comparison, err = diff.Folders(folderA, folderB)
			return Wrong(err)
		})
	})
	return comparison, err
}

func (l *Lab) withResults(ctx context.Context, name string, use func(folder string) error) error {
	_, notResults := results.ReadManifest(name)
	if notResults == nil {
		return use(name)
	}
	return inTempFolder(func(folder string) error {
		if bundle.Named(name) {
			packed, err := bundle.Open(name)
			if err == nil {
				err = errors.Join(packed.WriteResults(folder), packed.Close())
			}
			if err != nil {
				return Wrong(err)
			}
			return use(folder)
		}
		experiment, err := l.Find(ctx, name)
		if _, unknown := errors.AsType[WrongInput](err); unknown {
			if _, absent := os.Stat(name); absent == nil {
				return Wrong(notResults)
			}
		}
		if err == nil {
			_, err = l.Results(ctx, experiment, folder, results.Parquet)
		}
		if err != nil {
			return err
		}
		return use(folder)
	})
}

func inTempFolder(use func(folder string) error) error {
	folder, remove, err := child.TempFolder("results")
	if err != nil {
		return err
	}
	defer remove()
	return use(folder)
}

// CheckAgainst compares a results folder with its bundle's. The error may be bundle.ErrNoResults.
func CheckAgainst(packed *bundle.Bundle, resultsFolder string) (comparison *diff.Comparison, err error) {
	err = inTempFolder(func(folder string) (err error) {
		if err = packed.WriteResults(folder); err == nil {
			comparison, err = diff.Folders(folder, resultsFolder)
		}
		return err
	})
	return comparison, err
}
