package sheet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/wattflow/wattflow/datasets/internal/clock"
)

const wallLayout = "2006-01-02T15:04:05.999999"

func parseWorkbook(ctx context.Context, data []byte) (sheets []*Sheet, err error) {
	// With equal limits, nothing is unpacked to a temporary file.
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: maxBytes})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, book.Close()) }()
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		tab := worksheet{dates: map[int]bool{}, clocks: map[int]bool{}}
		if properties.Date1904 != nil && *properties.Date1904 {
			tab.epoch = 1462
		}
		s, err := tab.read(ctx, book, name)
		if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
		s.Name, s.Format = name, "xlsx workbook"
		sheets = append(sheets, s)
	}
	return sheets, nil
}

var shownClock = regexp.MustCompile(`^\d+:\d\d`)

// worksheet spells a sheet's cells. Dates and durations are stored as days,
// and only the way that they are shown tells them from other numbers.
type worksheet struct {
	epoch         float64      // days from the usual day 0 to the workbook's
	dates, clocks map[int]bool // by column, as its latest number is shown
}

func (w worksheet) read(ctx context.Context, book *excelize.File, name string) (*Sheet, error) {
	// Formatting is slow, so further down a column is taken to keep its format.
	const formattedRows = 1000
	raw, err := book.Rows(name)
	formatted, again := book.Rows(name)
	if err := cmp.Or(err, again); err != nil {
		return nil, err
	}
	b := New(ctx, "", "row")
	for line := 1; raw.Next() && line <= excelize.TotalRows; line++ {
		cells, err := raw.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, err
		}
		var shown []string
		if len(b.sheet.lines) < formattedRows && formatted.Next() {
			if shown, err = formatted.Columns(); err != nil {
				return nil, err
			}
		}
		for column, text := range cells {
			b.Add(w.text(column, text, shown))
		}
		if err := b.endRow(line); err != nil {
			return nil, err
		}
	}
	return b.Sheet(), errors.Join(raw.Error(), raw.Close(), formatted.Close())
}

func (w worksheet) text(column int, raw string, shown []string) string {
	days, err := strconv.ParseFloat(raw, 64)
	if err != nil || !(days >= 0 && days < 1e6) {
		return raw
	}
	if column < len(shown) {
		const longestDuration = 10000 // days; a larger number is a date, whatever part of it is shown
		w.dates[column] = days >= longestDuration && (clock.IsDate(shown[column]) || strings.ContainsAny(shown[column], ":/-"))
		w.clocks[column] = shownClock.MatchString(shown[column])
	}
	switch {
	case w.dates[column]:
		return time.UnixMicro(clock.FromSerial(days + w.epoch)).UTC().Format(wallLayout)
	case w.clocks[column]:
		return clockText(time.Duration(math.Round(days*86400e3)) * time.Millisecond)
	}
	return raw
}

func clockText(d time.Duration) string {
	text := fmt.Sprintf("%02d:%02d:%02d", d/time.Hour, d/time.Minute%60, d/time.Second%60)
	if d%time.Second != 0 {
		text += fmt.Sprintf(".%06d", d%time.Second/time.Microsecond)
	}
	return text
}
