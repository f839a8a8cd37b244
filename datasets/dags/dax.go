package dags

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

// daxElement is a job of Pegasus DAX, or a child with its parents. Version 2 has
// the run time as an attribute, and version 3 as a profile.
type daxElement struct {
	Ref      string       `xml:"ref,attr"`
	Parents  []daxElement `xml:"parent"`
	ID       string       `xml:"id,attr"`
	Runtime  string       `xml:"runtime,attr"`
	Profiles []struct {
		Key   string `xml:"key,attr"`
		Value string `xml:",chardata"`
	} `xml:"profile"`
	Uses []struct {
		File string `xml:"file,attr"`
		Name string `xml:"name,attr"`
		Link string `xml:"link,attr"`
		Size string `xml:"size,attr"`
	} `xml:"uses"`
}

func parseDAX(text []byte) ([]*draft, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	// The text is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var drafts []*draft
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(drafts) > 0 {
			return drafts, nil
		}
		if err != nil && len(drafts) == 0 {
			return nil, fmt.Errorf("%w: the XML has no <adag>, as Pegasus DAX does", ErrNoWorkflow)
		}
		if err != nil {
			return nil, err
		}
		element, opens := token.(xml.StartElement)
		if opens && element.Name.Local == "adag" {
			drafts = append(drafts, &draft{format: "DAX"})
		} else if opens && len(drafts) > 0 {
			if err := drafts[len(drafts)-1].readElement(decoder, &element); err != nil {
				return nil, err
			}
		}
	}
}

func (d *draft) readElement(decoder *xml.Decoder, element *xml.StartElement) error {
	var job daxElement
	line, _ := decoder.InputPos()
	err := decoder.DecodeElement(&job, element)
	for _, parent := range job.Parents {
		d.edges = append(d.edges, draftEdge{from: parent.Ref, to: job.Ref, line: line})
	}
	if name := element.Name.Local; err != nil || name != "job" && name != "dag" && name != "dax" {
		return err
	}
	task := draftTask{id: job.ID, work: job.Runtime, line: line}
	for _, profile := range job.Profiles {
		if task.work == "" && strings.EqualFold(profile.Key, "runtime") {
			task.work = profile.Value
		}
	}
	for _, file := range job.Uses {
		if err := task.use(cmp.Or(file.Link, "none"), cmp.Or(file.File, file.Name), file.Size); err != nil {
			return err
		}
	}
	d.tasks = append(d.tasks, task)
	return nil
}
