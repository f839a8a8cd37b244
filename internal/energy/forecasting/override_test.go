package forecasting

import (
	"reflect"
	"testing"

	"github.com/wattflow/wattflow/internal/base/param"
)

func TestAnOverrideHasEveryKeyWithItsLimits(t *testing.T) {
	types := func(of reflect.Type) (all [][2]string) {
		for _, d := range param.Describe("", of) {
			all = append(all, [2]string{d.Key, d.Type})
		}
		return all
	}
	if got, want := types(reflect.TypeFor[Override]()), types(reflect.TypeFor[Params]()); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestAnOverrideChangesWhatItSetsAndNoMore(t *testing.T) {
	for key, text := range map[string]string{
		"model": "empirical", "horizon": "3h", "history": "99h", "refit": "48h", "samples": "7", "context": "5h", "layers": "3", "hidden": "9", "cell": "gru",
		"likelihood": "student-t", "dropout": "0", "batch_size": "11", "learning_rate": "0.5", "batches": "13",
	} {
		value, err := param.Parse("test", []byte(key+": "+text))
		if err != nil {
			t.Fatal(err)
		}
		var override Override
		var want Params
		if d := new(param.Decoder); !d.Decode("", value, param.Pos{}, &override) || !d.Decode("", value, param.Pos{}, &want) {
			t.Fatal(d.Problems)
		}
		if got := param.Defaults[Params]().With(&override); !reflect.DeepEqual(got, want) {
			t.Errorf("with %s, got %+v, want %+v", key, got, want)
		}
	}
}

func TestASeriesOwnFileIsReadUnlessAModelIsNamed(t *testing.T) {
	for shared, want := range map[string]string{"": "file", "empirical": "empirical"} {
		if got := (Params{Model: shared}).With(&Override{File: param.File{Name: "f.csv", Hash: "f"}}).OrDefault(false).Model; got != want {
			t.Errorf("under the model %q it is %s, want %s", shared, got, want)
		}
	}
}
