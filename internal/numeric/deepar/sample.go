package deepar

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Request asks for sample paths.
type Request struct {
	// Context holds the steps just before the paths, and may have none. The network runs
	// over it once, filling in what is missing. Its Scale serves the paths too.
	Context Window
	// Horizon is the number of steps in a path.
	Horizon int
	// Features has Config.Features values for each step of the horizon.
	Features []float32
	Paths    int
	// Seed decides the draws. Path i is the same whatever the number of paths.
	Seed uint64

	// Lower, Upper and Forced are each nil, or have a value for each step of the horizon, in
	// the units of Context.Target; NaN leaves a step free. A draw is raised to Lower, cut to
	// Upper and replaced by Forced, in this order, before it is returned and fed back.
	Lower, Upper, Forced []float32
}

// maxDraws turns a mistyped size into an error before it exhausts the memory.
const maxDraws = 1 << 30

func (r *Request) check(c *Config) error {
	if r.Horizon < 1 || r.Paths < 1 || r.Paths > maxDraws/r.Horizon {
		return fmt.Errorf("cannot draw %d paths of %d steps", r.Paths, r.Horizon)
	}
	if len(r.Features) != r.Horizon*c.Features {
		return fmt.Errorf("%d feature values for a horizon of %d steps of %d features", len(r.Features), r.Horizon, c.Features)
	}
	for _, limits := range [][]float32{r.Lower, r.Upper, r.Forced} {
		if limits != nil && len(limits) != r.Horizon {
			return fmt.Errorf("%d limits or forced values for a horizon of %d steps", len(limits), r.Horizon)
		}
	}
	if slices.ContainsFunc(r.Forced, func(y float32) bool { return math.IsInf(float64(y), 0) }) {
		return errors.New("a forced value is infinite")
	}
	if err := r.Context.checkShape(c); err != nil {
		return fmt.Errorf("context: %w", err)
	}
	if err := r.Context.checkValues(c); err != nil {
		return fmt.Errorf("context: %w", err)
	}
	return checkFeatures(r.Features, c.Features)
}

// clamp relies on comparisons with NaN being false.
func (r *Request) clamp(y float32, t int) float32 {
	if r.Lower != nil && y < r.Lower[t] {
		y = r.Lower[t]
	}
	if r.Upper != nil && y > r.Upper[t] {
		y = r.Upper[t]
	}
	if r.Forced != nil && !isMissing(r.Forced[t]) {
		y = r.Forced[t]
	}
	return y
}

// Sample draws paths[i][t], step t of path i, in the units of the context. Each path is fed
// its own draws, at every lag that reaches them. The result does not depend on threads. The
// error is [ErrNotFinite] if a draw is not finite, or else names the fault in the request.
func (m *Model) Sample(request Request, threads int) ([][]float32, error) {
	if err := request.check(&m.config); err != nil {
		return nil, fmt.Errorf("deepar: %w", err)
	}
	context := m.condition(&request.Context)
	draws := make([]float32, request.Paths*request.Horizon)
	paths := slices.Collect(slices.Chunk(draws, request.Horizon))
	finite := make([]bool, roundUp(request.Paths, groupRows)/groupRows)
	workers := crew{work: func(p *pass, group int) {
		first := group * groupRows
		rows := paths[first:min(first+groupRows, len(paths))]
		p.branch(context, len(rows), &request)
		finite[group] = p.drawPaths(&request, first, rows)
	}}
	workers.run(len(finite), threads)
	if slices.Contains(finite, false) {
		return nil, fmt.Errorf("%w: a sampled value is not finite", ErrNotFinite)
	}
	return paths, nil
}

// condition returns a pass of one row that has run over a window.
func (m *Model) condition(w *Window) *pass {
	p, steps := new(pass), len(w.Target)
	p.begin(m, 1, steps, spanSteps)
	p.load(0, w)
	for t := 0; t < steps; {
		count := p.spanFrom(t, steps)
		p.forward(t, 0, count)
		t += count
		p.fillIn(0, t-1, count-1, w.scale())
		p.rewind(count)
	}
	return p
}

// branch starts each of rows sequences where the context ended.
func (p *pass) branch(context *pass, rows int, r *Request) {
	p.begin(context.Model, rows, r.Horizon, 1)
	for row := range rows {
		copy(p.values[row], context.values[0][len(r.Context.Target):])
		p.features[row] = r.Features
		for i, t := range context.tapes {
			copy(p.tapes[i].output[row*p.width:], t.output[:p.width])
			copy(p.tapes[i].state[row*p.width:], t.state[:p.width])
		}
	}
}

// drawPaths fills the paths numbered from first on, and reports whether they are finite.
func (p *pass) drawPaths(r *Request, first int, paths [][]float32) bool {
	var randoms [groupRows]*rand.Rand
	for row := range paths {
		randoms[row] = newRandom(r.Seed, streamPaths, uint64(first+row))
	}
	scale := r.Context.scale()
	for t := range r.Horizon {
		p.forward(t, 0, 1)
		for row, path := range paths {
			raw := p.rawAt(0, row)
			if !allFinite(raw) {
				return false
			}
			path[t] = r.clamp(float32(p.family.draw(raw, float64(scale), randoms[row])), t)
			if !isFinite(path[t]) {
				return false
			}
			p.values[row][p.reach+t] = flushTiny(float64(path[t] / scale))
		}
		p.rewind(1)
	}
	return true
}

func allFinite(values []float32) bool {
	return !slices.ContainsFunc(values, func(x float32) bool { return !isFinite(x) })
}
