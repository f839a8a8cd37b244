package dags

import (
	"strconv"
	"strings"
)

type stgRow struct {
	line   int
	fields []string
}

// parseSTG reads a graph of the Standard Task Graph Set (Tobita and Kasahara,
// 2002): a count, then a row per task with its ID, run time, number of parents
// and parents. In the variant with transfer times, each parent has a row of its
// own with that time. The count leaves out the dummy entry and exit tasks.
func parseSTG(text []byte) ([]*draft, error) {
	var rows []stgRow
	for i, line := range strings.Split(string(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 0 {
			rows = append(rows, stgRow{i + 1, fields})
		}
	}
	head := rows[0] // which opensAsSTG has seen
	d := &draft{format: "STG", notes: []string{"STG times have no unit, and are read as seconds"}}
	for rows = rows[1:]; len(rows) > 0; {
		used, err := d.readSTGTask(rows)
		if err != nil {
			return nil, err
		}
		rows = rows[used:]
	}
	// A file cut short by two rows must not pass for one with no dummy tasks.
	count, err := strconv.Atoi(head.fields[0])
	hasDummies := len(d.tasks) > 0 && d.tasks[0].id == "0" && d.tasks[0].work == "0"
	if err != nil || len(d.tasks) != count+2 && (hasDummies || len(d.tasks) != count) {
		return nil, fault(head.line, "%.20s tasks and two dummy tasks are announced, but %d rows follow", head.fields[0], len(d.tasks))
	}
	return []*draft{d}, nil
}

// readSTGTask reads the task of the first row, and returns how many rows it takes.
func (d *draft) readSTGTask(rows []stgRow) (int, error) {
	line, fields := rows[0].line, rows[0].fields
	id := fields[0]
	if len(fields) < 3 {
		return 0, fault(line, "task %q: the run time or the number of parents is missing", id)
	}
	d.tasks = append(d.tasks, draftTask{id: id, work: fields[1], line: line})
	used, before := 1, len(d.edges)
	for _, parent := range fields[3:] {
		d.edges = append(d.edges, draftEdge{from: parent, to: id, line: line})
	}
	count, err := strconv.Atoi(fields[2])
	for ; len(fields) == 3 && used <= count && used < len(rows) && len(rows[used].fields) == 2; used++ {
		row := rows[used]
		d.edges = append(d.edges, draftEdge{from: row.fields[0], to: id, transfer: row.fields[1], line: row.line})
	}
	if listed := len(d.edges) - before; err != nil || listed != count {
		return 0, fault(line, "task %q: %.20s parents are announced, but %d are listed", id, fields[2], listed)
	}
	return used, nil
}
