package sqp

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// hessian is a positive definite estimate B of the Lagrangian's Hessian.
type hessian struct {
	*mat.SymDense
	identity bool
}

func newHessian(n int) *hessian {
	h := &hessian{SymDense: mat.NewSymDense(n, nil)}
	h.reset()
	return h
}

// reset makes B the identity, and reports whether that changed it.
func (h *hessian) reset() bool {
	if h.identity {
		return false
	}
	h.Zero()
	for i := range h.SymmetricDim() {
		h.SetSym(i, i, 1)
	}
	h.identity = true
	return true
}

func (h *hessian) times(v []float64) []float64 {
	product := make([]float64, len(v))
	vector(product).MulVec(h.SymDense, vector(v))
	return product
}

// update applies BFGS for a step s that changed the gradient by y. Powell's
// damping mixes Bs into y until s'y ≥ 0.2 s'Bs, so B stays positive definite
// (Nocedal and Wright, Numerical Optimization, 2nd edition, procedure 18.2):
//
//	B ← B − Bss'B / s'Bs + yy' / s'y.
func (h *hessian) update(s, y []float64) {
	const leastCurvature = 0.2
	bs := h.times(s)
	sbs, sy := floats.Dot(s, bs), floats.Dot(s, y)
	if sbs <= 0 {
		return
	}
	if sy < leastCurvature*sbs {
		share := (1 - leastCurvature) * sbs / (sbs - sy)
		floats.Scale(share, y)
		floats.AddScaled(y, 1-share, bs)
		sy = leastCurvature * sbs
	}
	h.SymRankOne(h.SymDense, -1/sbs, vector(bs))
	h.SymRankOne(h.SymDense, 1/sy, vector(y))
	h.identity = false
}

func vector(v []float64) *mat.VecDense { return mat.NewVecDense(len(v), v) }
