package placement

import "testing"

func TestTheBoundIsReachedWhereOptimaAreKnown(t *testing.T) {
	const fee, fullHostKWh = 0.17, (252 + 4*16.4) / 1000
	near(t, "the bound of one full host", boundOf(paperRound(3, 0.09, 2, 2), 1), 2*fee-0.09*fullHostKWh, 1e-6)
	near(t, "the bound of two", boundOf(paperRound(3, 0.09, 2, 2, 2, 2), 1), 4*fee-2*0.09*fullHostKWh, 1e-6)
	near(t, "the bound with no VM", boundOf(paperRound(3, 0.09), 1), 0, 0)
}
