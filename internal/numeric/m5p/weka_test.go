package m5p_test

import (
	"cmp"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/m5p"
	"github.com/wattflow/wattflow/internal/testenv"
)

func readLines(t *testing.T, name string) []string {
	text, err := os.ReadFile(testenv.Data(t, "regression/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

// arff is a data set whose rows end with their target. Its nominal values are all numbers.
type arff struct {
	rows    [][]float64
	nominal []bool
}

func readARFF(t *testing.T, name string) arff {
	var a arff
	for _, line := range readLines(t, name) {
		if strings.HasPrefix(line, "@attribute") {
			a.nominal = append(a.nominal, strings.Contains(line, "{"))
		}
		if cells := strings.Split(line, ","); len(cells) == len(a.nominal) && line[0] != '%' && line[0] != '@' {
			row := make([]float64, len(cells))
			for j, cell := range cells {
				row[j], _ = strconv.ParseFloat(strings.Replace(strings.TrimSpace(cell), "?", "NaN", 1), 64)
			}
			a.rows = append(a.rows, row)
		}
	}
	return a
}

// encoder prepares inputs as Weka does from a training set: a missing one is the
// mean, and a nominal one is a flag for each rank of its values by mean target.
func (a arff) encoder(train [][]float64) func(row []float64) []float64 {
	target := len(a.nominal) - 1
	ranks, means := make([][]float64, target), make([]float64, target)
	for j := range target {
		sums, counts, known := map[float64]float64{}, map[float64]float64{}, 0.0
		for _, row := range train {
			if a.nominal[j] {
				sums[row[j]] += row[target]
				counts[row[j]]++
			} else if !math.IsNaN(row[j]) {
				known++
				means[j] += (row[j] - means[j]) / known
			}
		}
		ranks[j] = slices.SortedFunc(maps.Keys(sums), func(u, v float64) int { return cmp.Compare(sums[u]/counts[u], sums[v]/counts[v]) })
	}
	return func(row []float64) (x []float64) {
		for j, value := range row[:target] {
			for rank := 1; rank < len(ranks[j]); rank++ {
				x = append(x, float64(min(1, max(0, slices.Index(ranks[j], value)-rank+1))))
			}
			if math.IsNaN(value) {
				x = append(x, means[j])
			} else if !a.nominal[j] {
				x = append(x, value)
			}
		}
		return x
	}
}

// wekaFolds returns each row's fold in Weka's cross-validation with seed 1,
// which shuffles with the generator that java.util.Random specifies.
func wekaFolds(rows int) []int {
	const multiplier, mask = 0x5DEECE66D, 1<<48 - 1
	state, order := uint64(1^multiplier), make([]int, rows)
	for i := range order {
		order[i] = i
	}
	for n := uint64(rows); n > 1; n-- {
		state = (state*multiplier + 11) & mask
		pick := state >> 17 % n
		if n&(n-1) == 0 {
			pick = n * (state >> 17) >> 31
		}
		order[n-1], order[pick] = order[pick], order[n-1]
	}
	folds := make([]int, rows)
	for fold := range 10 {
		size := (rows + 9 - fold) / 10
		for _, row := range order[:size] {
			folds[row] = fold
		}
		order = order[size:]
	}
	return folds
}

type predictor interface{ Predict([]float64) float64 }

func (a arff) tenFoldRMSE(t *testing.T, learner string) float64 {
	folds, target, squares := wekaFolds(len(a.rows)), len(a.nominal)-1, 0.0
	for fold := range 10 {
		var train, test, x [][]float64
		for i, row := range a.rows {
			if folds[i] == fold {
				test = append(test, row)
			} else {
				train = append(train, row)
			}
		}
		encode, y := a.encoder(train), []float64{}
		for _, row := range train {
			x, y = append(x, encode(row)), append(y, row[target])
		}
		var model predictor
		var err error
		if learner == "M5P" {
			model, err = m5p.Fit(t.Context(), x, y)
		} else {
			model, err = m5p.LeastSquares(x, y)
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range test {
			squares += math.Pow(model.Predict(encode(row))-row[target], 2)
		}
	}
	return math.Sqrt(squares / float64(len(a.rows)))
}

func TestTheFoldsAreWekas(t *testing.T) {
	lines := readLines(t, "cpu.folds.txt")
	for row, fold := range wekaFolds(len(lines)) {
		if lines[row] != strconv.Itoa(fold) {
			t.Fatalf("row %d is in fold %d, and Weka has it in %s", row, fold, lines[row])
		}
	}
}

func TestTenFoldErrorAgainstWeka(t *testing.T) {
	const plain, printedTo = "LinearRegression -S 1 -C", 0.00006
	compared := 0
	for _, line := range readLines(t, "EXPECTED.tsv") {
		cells := strings.Split(line, "\t")
		file, learner := cells[0], cells[1]
		if cells[2] != "10-fold seed 1" || learner != "M5P" && learner != plain {
			continue
		}
		compared++
		weka, _ := strconv.ParseFloat(cells[5], 64)
		ours := readARFF(t, file).tenFoldRMSE(t, learner)
		t.Logf("%-15s %-25s RMSE %.4f, Weka %.4f", file, learner, ours, weka)
		// A tree may do better than Weka's, and on cpu.arff it does.
		if !(ours <= 1.1*weka) || learner == plain && math.Abs(ours-weka) > printedTo {
			t.Errorf("%s on %s is too far from Weka", learner, file)
		}
	}
	if compared != 8 {
		t.Errorf("made %d comparisons, want 8", compared)
	}
}

func TestPiecewiseLinearDataSplitsOnce(t *testing.T) {
	var x [][]float64
	var y []float64
	for _, row := range readARFF(t, "pwlinear.arff").rows {
		x, y = append(x, row[:10]), append(y, row[10])
	}
	tree := fit(t, x, y)
	if root := tree.Nodes[0]; len(tree.Nodes) != 3 || root.Input != 0 || root.Threshold != 0 {
		t.Errorf("got %d nodes under %+v", len(tree.Nodes), root)
	}
}
