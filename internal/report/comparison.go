// Package report presents a results folder to people, from its files alone.
package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/wattflow/wattflow/internal/results"
)

// maxTextRows keeps the closing table of a large sweep on one screen.
const maxTextRows = 40

// WriteText prints the headline metrics of each policy at each point of the sweep.
func WriteText(w io.Writer, folder string) error {
	manifest, err := results.ReadManifest(folder)
	if err != nil {
		return err
	}
	summary, _ := manifest.Table("summary")
	var header []string
	for _, axis := range manifest.Sweep {
		header = append(header, axis.Column)
	}
	header = append(header, "policy")
	keys := len(header)
	rows := [][]string{slices.Concat(header, manifest.Headline)}
	err = results.ReadRows(folder, summary, func(row results.Row) error {
		if row.Text("metric") == manifest.Metrics[0].Name {
			if len(rows) > maxTextRows {
				return results.ErrStop
			}
			line := make([]string, len(rows[0]))
			for i, column := range header {
				line[i] = row.Text(column)
			}
			rows = append(rows, line)
		}
		if i := slices.Index(manifest.Headline, row.Text("metric")); i >= 0 {
			rows[len(rows)-1][keys+i] = figure(row.Float("mean"))
		}
		return nil
	})
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	if err != nil {
		return err
	}
	return table.Flush()
}

func figure(x float64) string {
	if math.IsNaN(x) {
		return "-"
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}
