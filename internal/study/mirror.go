package study

import "slices"

// Edits say how the lists that a program keeps have changed, by each list's name. They go
// in a question under the key "edits", in place of the lists themselves.
type Edits map[string][]Edit

// Edit takes Drop items out of a list at a position, and puts those of Add in their place.
// Each edit applies to the list as the one before left it.
type Edit struct {
	At   int   `json:"at"`
	Drop int   `json:"drop"`
	Add  []any `json:"add"`
}

// NoEdits leaves a list as it is.
var NoEdits = []Edit{}

// editLog gathers edits, and joins each to the one before if they are neighbours.
type editLog []Edit

func (l *editLog) add(at, drop int, items ...any) {
	if n := len(*l); n > 0 {
		if last := &(*l)[n-1]; at == last.At+len(last.Add) {
			last.Drop, last.Add = last.Drop+drop, append(last.Add, items...)
			return
		}
	}
	*l = append(*l, Edit{at, drop, append([]any{}, items...)})
}

// Mirror follows a list that a program keeps, such as a queue. Each item has its own
// number, and the list is in the order of those. The zero Mirror is an empty list.
type Mirror[T any] struct {
	orders []int
	log    editLog
}

// Set adds an item, or replaces the one with that number.
func (m *Mirror[T]) Set(order int, item T) {
	at, held := slices.BinarySearch(m.orders, order)
	if held {
		m.log.add(at, 1, item)
		return
	}
	m.orders = slices.Insert(m.orders, at, order)
	m.log.add(at, 0, item)
}

// Delete takes out the item with a number, if there is one.
func (m *Mirror[T]) Delete(order int) {
	at, held := slices.BinarySearch(m.orders, order)
	switch {
	case !held:
		return
	case at < len(m.orders)/2: // queues are served from the front, so move the shorter side
		copy(m.orders[1:], m.orders[:at])
		m.orders = m.orders[1:]
	default:
		m.orders = slices.Delete(m.orders, at, at+1)
	}
	m.log.add(at, 1)
}

// Edits returns what has changed since the last call.
func (m *Mirror[T]) Edits() []Edit {
	edits := m.log
	if m.log = nil; edits == nil {
		return NoEdits
	}
	return edits
}

// Roster follows a list that a program keeps in the order in which its items joined it. The
// zero Roster is empty.
type Roster[K comparable, T any] struct {
	mirror Mirror[T]
	turns  map[K]int // from 1
	last   int
}

// Join puts an item at the end, or in the place of the one with that key.
func (r *Roster[K, T]) Join(key K, item T) {
	if r.turns == nil {
		r.turns = map[K]int{}
	}
	if r.turns[key] == 0 {
		r.last++
		r.turns[key] = r.last
	}
	r.mirror.Set(r.turns[key], item)
}

// Leave takes out the item with a key, if there is one.
func (r *Roster[K, T]) Leave(key K) {
	r.mirror.Delete(r.turns[key])
	delete(r.turns, key)
}

// Edits returns what has changed since the last call.
func (r *Roster[K, T]) Edits() []Edit { return r.mirror.Edits() }

// Window follows a list that a program keeps of the steps from the present one on, such
// as an outlook. The zero Window is an empty list.
type Window[T comparable] struct {
	first int
	items []T
}

// Slide returns the edits that give the list some items, the first being that of a step
// which is no earlier than at the last call. It keeps the items.
func (w *Window[T]) Slide(first int, items []T) []Edit {
	log, past := editLog{}, min(first-w.first, len(w.items))
	if past > 0 {
		log.add(0, past)
	}
	held := w.items[past:]
	for i, item := range items {
		if i >= len(held) {
			log.add(i, 0, item)
		} else if item != held[i] {
			log.add(i, 1, item)
		}
	}
	if len(held) > len(items) {
		log.add(len(items), len(held)-len(items))
	}
	w.first, w.items = first, items
	return log
}
