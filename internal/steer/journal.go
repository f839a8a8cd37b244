package steer

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/wattflow/wattflow/internal/base/disk"
)

// entry is what one cycle adds to the journal. A cycle with no news adds none.
type entry struct {
	At    time.Time `json:"at"`
	Cycle int       `json:"cycle"`
	// Stance is set when it differs from the last entry's.
	Stance    *stance    `json:"stance,omitempty"`
	Decisions []decision `json:"decisions,omitempty"`
	Forecasts []issued   `json:"forecasts,omitempty"`
	Measured  []measured `json:"measured,omitempty"`
}

func (e entry) empty() bool {
	return e.Stance == nil && len(e.Decisions)+len(e.Forecasts)+len(e.Measured) == 0
}

// stance is how a controller treats the cluster.
type stance struct {
	Mode   Mode   `json:"mode"`
	Act    bool   `json:"act"`
	Policy string `json:"policy"`
}

// journalEnd is where the journal ends as of some state. Each entry is a gzip member, so a
// file is ordinary gzipped JSON lines. An entry is appended before the state that goes with it
// is saved, and what lies past that state's end is written over: a kill leaves both or neither.
type journalEnd struct {
	File string `json:"file"`
	Size int64  `json:"size"`
}

const journalFolder = "journal"

func (c *Controller) appendEntry(end *journalEnd, e entry) error {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(zipper).Encode(e), zipper.Close(), os.MkdirAll(c.path(journalFolder), 0o700)); err != nil {
		return err
	}
	next := *end
	if name := e.At.UTC().Format("2006-01") + ".jsonl.gz"; name > end.File {
		if end.File != "" {
			_ = os.Truncate(c.path(journalFolder, end.File), end.Size) // the owner may have removed it
		}
		next = journalEnd{File: name}
	}
	file, err := os.OpenFile(c.path(journalFolder, next.File), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil {
		next.Size = min(next.Size, info.Size())
	}
	_, err = file.WriteAt(packed.Bytes(), next.Size)
	if next.Size == 0 {
		disk.SyncFolder(c.path(journalFolder))
	}
	next.Size += int64(packed.Len())
	if err = errors.Join(err, file.Truncate(next.Size), file.Sync(), file.Close()); err == nil {
		*end = next
	}
	return err
}

// readJournal visits the entries up to an end, in order. It returns a line for each file that
// it could not read to its end.
func (c *Controller) readJournal(end journalEnd, visit func(entry)) (damage []string) {
	files, _ := os.ReadDir(c.path(journalFolder)) // there may be none yet
	for _, file := range files {
		if file.Name() > end.File || filepath.Ext(file.Name()) != ".gz" {
			continue
		}
		data, err := os.ReadFile(c.path(journalFolder, file.Name()))
		if file.Name() == end.File {
			data = data[:min(int64(len(data)), end.Size)]
		}
		if err == nil {
			err = readEntries(data, visit)
		}
		if err != nil {
			damage = append(damage, fmt.Sprintf("the journal's file %s could not be read to its end (%v), so some decisions are missing", file.Name(), err))
		}
	}
	return damage
}

func readEntries(data []byte, visit func(entry)) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	for decoder := json.NewDecoder(unzipped); ; {
		var e entry
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(e)
	}
}
