package report

import "strings"

// Reporter gives the runner what it needs of this package.
type Reporter struct{}

// WritePage writes a results folder's report.
func (Reporter) WritePage(folder string) error { return WritePage(folder) }

// Summarize returns a results folder's verdict, and the text that closes a run in the terminal.
func (Reporter) Summarize(folder string) (verdict, text string, err error) {
	var closing strings.Builder
	conclusion, err := Conclude(folder)
	if err == nil {
		err = WriteText(&closing, folder)
	}
	return conclusion.Verdict, closing.String(), err
}
