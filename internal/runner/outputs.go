package runner

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/wattflow/wattflow/internal/base/disk"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// Output is what one real phase of a live trial left.
type Output struct {
	Phase string `json:"phase"`
	// Context is the blob of the phase's folder, as a tar archive.
	Context string `json:"context"`
}

// outputsKey is where a live trial's outputs are listed. They are kept apart from its
// verdict, which has no tables if the trial failed or the spec asks for no detail.
func outputsKey(last *study.Node) study.Key {
	sum := sha256.Sum256(append([]byte("outputs of "), last.Key[:]...))
	return study.Key(sum[:len(study.Key{})])
}

func (w *work) putOutputs(last *study.Node, outputs []Output) error {
	if len(outputs) == 0 {
		return nil
	}
	listed, err := json.Marshal(outputs)
	if err != nil {
		return err
	}
	return w.view.Put(outputsKey(last), listed, 0, false)
}

// writeOutputs copies what a live trial's phases left to the results folder.
func (e *exporter) writeOutputs(trialID string, last *study.Node) error {
	if last.Live == nil {
		return nil
	}
	listed, err := e.view.Get(outputsKey(last))
	if listed == nil {
		return err
	}
	var outputs []Output
	if err := json.Unmarshal(listed, &outputs); err != nil {
		return err
	}
	from, _ := e.view.Provenance(outputsKey(last))
	e.packs[from.Pack] = true
	for i, output := range outputs {
		name := fmt.Sprintf("output-%s-%d-%.40s.tar", trialID, i+1, SafeName(output.Phase))
		path := filepath.Join(e.folder, name)
		switch err := disk.Create(path, func(w io.Writer) error { return e.view.CopyBlob(w, output.Context) }); {
		case err == nil:
			e.manifest.Outputs = append(e.manifest.Outputs, results.Output{TrialID: trialID, Phase: output.Phase, File: name, SHA256: output.Context})
		case errors.Is(err, store.ErrAbsent):
			// The trial cannot be computed again, and the others' results must not go with it.
			e.manifest.Notes = append(e.manifest.Notes, name+" is missing from the store, or damaged")
			if err := os.RemoveAll(path); err != nil {
				return err
			}
		default:
			return err
		}
	}
	return nil
}
