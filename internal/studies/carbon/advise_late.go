package carbon

import (
	"cmp"
	"slices"
)

// hurryLate returns slots in which the late tasks end sooner, if the others can make way
// and still be on time. Those move as late as they may, the late ones take what that
// frees, and the others move back.
func hurryLate(all []task, site capacity, slots [][]span) [][]span {
	var late, timely []int
	for _, i := range slices.SortedStableFunc(slices.Values(indices(len(all))), func(a, b int) int { return cmp.Compare(all[a].deadline, all[b].deadline) }) {
		if endOf(slots[i], 0) > all[i].deadline {
			late = append(late, i)
		} else {
			timely = append(timely, i)
		}
	}
	moved := make([][]span, len(all))
	free := site.calendar()
	var backwards calendar
	backwards.reset(site.nodes)
	for _, t := range site.running {
		backwards.take(t.nodes, mirrored(t.slot)...)
	}
	for _, i := range timely {
		backwards.take(all[i].nodes, mirrored(slots[i])...)
	}
	for _, i := range slices.Backward(timely) {
		moved[i] = mirrored(backwards.rebook(&all[i], mirrored(slots[i]), -all[i].deadline))
		free.take(all[i].nodes, moved[i]...)
	}
	for _, i := range append(late, timely...) {
		moved[i] = free.rebook(&all[i], moved[i], all[i].release)
	}
	if hoursLate(all, moved) < hoursLate(all, slots) {
		return moved
	}
	return slots
}

// mirrored turns time round, so that the soonest spans are the latest.
func mirrored(spans []span) (image []span) {
	for _, s := range slices.Backward(spans) {
		image = append(image, span{-s.End, -s.Start})
	}
	return image
}

func hoursLate(all []task, slots [][]span) (hours float64) {
	for i, slot := range slots {
		hours += max(0, endOf(slot, 0)-all[i].deadline).Hours()
	}
	return hours
}
