package store

import (
	"context"
	"slices"
	"strings"
)

// Every output has a revision, and only a key's highest stands. It is 0 until a
// fresh run computes something other than what stood, which takes the next number.

// revisedSuffix ends the name of a pack that holds a revision above 0, so that a
// listing shows whether there are any.
const revisedSuffix = "-revised"

func isRevised(pack string) bool { return strings.HasSuffix(pack, revisedSuffix) }

// revisionFor returns the revision that a new output takes.
func (v *View) revisionFor(e entry) uint32 {
	own, in := v.store.index.find(e.Key, v.scope)
	if !v.scope.fresh || in != nil {
		return own.revision
	}
	standing, in := v.store.index.find(e.Key, scope{run: v.scope.run, horizon: v.scope.horizon})
	sizesAgree := standing.size == e.Size || standing.isReceipt() || e.Size == 0
	switch {
	case in != nil && standing.checksum == e.Checksum && sizesAgree:
		return standing.revision
	case in == nil && (!e.Reusable || !v.shared):
		return standing.revision
	}
	// An output that is gone counts as different, since what was made from it may be left.
	return standing.revision + 1
}

// AnyRevised reports whether Revised can be true of any key.
func (v *View) AnyRevised() bool { return v.anyRevised }

// Revised reports whether a fresh run has changed a key's output, and if so the
// checksum of the one that stands, which is 0 while none does.
func (v *View) Revised(key Key) (checksum uint32, revised bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if o, ok := v.pending[key]; ok {
		return o.Checksum, o.revision > 0
	}
	at, _ := v.store.index.find(key, v.scope)
	return at.checksum, at.revision > 0
}

// RevisedPacks names the packs with revisions that the view took into account.
func (v *View) RevisedPacks() []string { return v.revisedPacks }

// Superseded reports whether a fresh run has changed an output in any of some packs.
// It passes over the packs that were known, from RevisedPacks, when those were used.
func (s *Store) Superseded(ctx context.Context, used, known []string) (bool, error) {
	objects, err := s.backend.list(ctx, "packs")
	if err != nil {
		return false, s.wrap("list", err)
	}
	isUsed, isKnown := setOf(used), setOf(known)
	if !slices.ContainsFunc(objects, func(o object) bool { return isRevised(o.name) && !isKnown[o.name] }) {
		return false, nil
	}
	if err := s.refresh(ctx); err != nil {
		return false, err
	}
	superseding := s.index.superseding(func(p *pack) bool { return isUsed[p.name] })
	for name := range superseding {
		if !isKnown[name] && !isUsed[name] {
			return true, nil
		}
	}
	return false, nil
}

// superseding names the packs with the highest revision of a key, of which one of
// the chosen packs holds only a lower one.
func (x *index) superseding(chosen func(*pack) bool) map[string]bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	names := map[string]bool{}
	for key, later := range x.later {
		all := append([]location{x.first[key]}, later...)
		highest, highestChosen := int64(0), int64(-1)
		for _, at := range all {
			highest = max(highest, int64(at.revision))
			if chosen(x.packs[at.pack]) {
				highestChosen = max(highestChosen, int64(at.revision))
			}
		}
		if highestChosen < 0 || highestChosen == highest {
			continue
		}
		for _, at := range all {
			if int64(at.revision) == highest {
				names[x.packs[at.pack].name] = true
			}
		}
	}
	return names
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
