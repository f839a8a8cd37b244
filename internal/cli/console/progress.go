// Package console shows a run's progress and messages on standard error.
package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	barWidth = 24
	// plainEvery spaces out the lines of a log, where nothing can be redrawn.
	plainEvery = 2 * time.Second
)

// Console draws bars on a terminal, and prints plain lines elsewhere.
type Console struct {
	out   io.Writer
	width func() int // 0 unless on a terminal

	mu       sync.Mutex
	drawn    int
	printed  [len(study.StoredKinds)]string
	when     [len(study.StoredKinds)]time.Time
	troubles map[string]bool
	tuning   string // the last line printed of it
}

// New returns a Console that writes to out.
func New(out io.Writer) *Console {
	c := &Console{out: out, width: func() int { return 0 }, troubles: map[string]bool{}}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(file) {
		c.width = func() int {
			if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return c
}

// Say prints a line above the bars.
func (c *Console) Say(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.say(fmt.Sprintf(format, args...))
}

func (c *Console) say(line string) {
	c.erase()
	fmt.Fprintln(c.out, Printable(line))
}

func (c *Console) erase() {
	if c.drawn > 0 {
		fmt.Fprintf(c.out, "\r\x1b[%dA\x1b[J", c.drawn)
		c.drawn = 0
	}
}

// Printable keeps text from a file or a program from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return '\uFFFD'
		}
		return r
	}, text)
}

// Show shows how far a run has come.
func (c *Console) Show(status lab.Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, active := range status.Active {
		if active.Trouble != "" && !c.troubles[active.Trouble] {
			c.troubles[active.Trouble] = true
			c.say(fmt.Sprintf("retrying %s: %s", active.Name, active.Trouble))
		}
	}
	width := c.width()
	c.erase()
	c.showTuning(status, width)
	searching := status.Progress.Run.Tuning.More() // a stage then ends with every batch
	for i, kind := range study.StoredKinds {
		share, counts := stageProgress(status, i)
		switch {
		case counts == "":
		case width > 0:
			c.drawBar(width, string(kind), share, counts)
		case counts != c.printed[i] && share > 0 && (share == 1 && !searching || time.Since(c.when[i]) >= plainEvery):
			c.printed[i], c.when[i] = counts, time.Now()
			fmt.Fprintf(c.out, "%s: %s\n", kind, counts)
		}
	}
	for _, silence := range status.Silences {
		if width > 0 {
			c.draw(width, Printable(silence))
		} else if !c.troubles[silence] {
			c.troubles[silence] = true
			c.say(silence)
		}
	}
}

func (c *Console) showTuning(status lab.Status, width int) {
	tuning := status.Tuning
	if tuning == nil {
		return
	}
	if tuning.Note != "" && !c.troubles[tuning.Note] {
		c.troubles[tuning.Note] = true
		c.say("tuning: " + tuning.Note)
	}
	if line := Printable(tuning.Summary()); width > 0 {
		c.drawBar(width, "tuning", float64(tuning.Points)/float64(tuning.Budget), line)
	} else if line != c.tuning {
		c.tuning = line
		c.say("tuning: " + line)
	}
}

func (c *Console) drawBar(width int, name string, share float64, text string) {
	filled := int(share * barWidth)
	c.draw(width, fmt.Sprintf("%-8s %s%s %s", name, strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), text))
}

// draw prints a line that the next erase removes, so it must not wrap.
func (c *Console) draw(width int, text string) {
	line := []rune(text)
	fmt.Fprintln(c.out, string(line[:min(len(line), width-1)]))
	c.drawn++
}

// Finish shows a run's last status, and leaves it on the screen.
func (c *Console) Finish(status lab.Status) {
	c.Show(status)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drawn = 0
}

// stageProgress returns no counts for a stage that the run does not have.
func stageProgress(status lab.Status, i int) (share float64, counts string) {
	stage := status.Progress.Stages[i]
	if stage.Total == 0 {
		if stage.Cached == 0 {
			return 0, ""
		}
		return 1, fmt.Sprintf("%d cached", stage.Cached)
	}
	done, counts := float64(stage.Done), fmt.Sprintf("%d/%d", stage.Done, stage.Total)
	if stage.Cached > 0 {
		counts += fmt.Sprintf(", %d cached", stage.Cached)
	}
	for _, active := range status.Active {
		if active.Name == string(study.StoredKinds[i]) && active.Total > 0 && stage.Done < stage.Total {
			done += min(float64(active.Done)/float64(active.Total), 0.99)
			counts += fmt.Sprintf(", at step %d of %d", active.Done, active.Total)
		}
	}
	return min(done/float64(stage.Total), 1), counts
}
