package m5p

import (
	"fmt"
	"strings"
)

// Tree is a fitted model tree.
type Tree struct {
	Nodes []Node    // the root is first, and a node's left child follows it
	Means []float64 // what stands for a missing input
}

// Node is a split, or a leaf if Right is 0.
type Node struct {
	Rows int // of the training set
	// A split sends x to the next node if x[Input] ≤ Threshold, and else to Right.
	Input     int
	Threshold float64
	Right     int
	// Model is a leaf's, with the smoothing already in it.
	Model Linear
}

// Predict returns the tree's value for a row of inputs.
func (t Tree) Predict(x []float64) float64 {
	at := 0
	for node := &t.Nodes[0]; node.Right != 0; node = &t.Nodes[at] {
		if input(x, t.Means, node.Input) > node.Threshold {
			at = node.Right
		} else {
			at++
		}
	}
	model := t.Nodes[at].Model
	sum := model.Intercept
	for j, weight := range model.Weights {
		sum += weight * input(x, t.Means, j)
	}
	return sum
}

// Lines prints the tree, with a name for each input:
//
//	load <= 7.5: 0.1 + 0.4 * load (165 rows)
//	load > 7.5:
//	|   size <= 280: ...
func (t Tree) Lines(names []string) []string {
	var lines []string
	var walk func(at, depth int, test string)
	walk = func(at, depth int, test string) {
		node := t.Nodes[at]
		if node.Right == 0 {
			lines = append(lines, fmt.Sprintf("%s: %s (%d rows)", test, node.Model.Format(names), node.Rows))
			return
		}
		if at > 0 {
			lines = append(lines, test+":")
		}
		subject := strings.Repeat("|   ", depth) + names[node.Input]
		walk(at+1, depth+1, fmt.Sprintf("%s <= %.6g", subject, node.Threshold))
		walk(node.Right, depth+1, fmt.Sprintf("%s > %.6g", subject, node.Threshold))
	}
	walk(0, 0, "always")
	return lines
}
