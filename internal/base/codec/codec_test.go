package codec_test

import (
	"bytes"
	"encoding/hex"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/internal/base/codec"
)

type record struct {
	Flag   bool
	Whole  int64
	Small  uint8
	Single float32
	Text   string
	Floats []float64
	Bytes  []byte
	Pair   [2]int
	Names  map[string][]string
	Next   *record
}

type numbers struct {
	Signed struct {
		A int8
		B int16
		C int32
		D int64
		E int
	}
	Flag   bool
	Single float32
	A      uint8
	B      uint16
	C      uint32
	D      uint64
	E      uint
	Double float64
}

func TestAListOfNumbersComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.Make[numbers](), 1, 5).Draw(t, "rows")
		data := codec.Append(nil, &rows, nil)
		var back []numbers
		if err := codec.Decode(data, &back); err != nil || !slices.Equal(back, rows) {
			t.Fatalf("%+v came back as %+v (%v)", rows, back, err)
		}
		for cut := range data {
			if codec.Decode(data[:cut], new([]numbers)) == nil {
				t.Fatalf("%d of %d bytes were accepted", cut, len(data))
			}
		}
	})
}

func TestAListIsItsLengthAndItsItems(t *testing.T) {
	t.Run("numbers", rapid.MakeCheck(checkList[numbers]))
	t.Run("float64", rapid.MakeCheck(checkList[float64]))
	t.Run("float32", rapid.MakeCheck(checkList[float32]))
	t.Run("bool", rapid.MakeCheck(checkList[bool]))
}

func checkList[T any](t *rapid.T) {
	items := slices.Repeat(rapid.SliceOfN(rapid.Make[T](), 0, 5).Draw(t, "items"), rapid.IntRange(1, 70).Draw(t, "times"))
	want := codec.Append(nil, new(uint(len(items))), nil)
	for _, item := range items {
		want = codec.Append(want, &item, nil)
	}
	if got := codec.Append(nil, &items, nil); !slices.Equal(got, want) {
		t.Fatalf("got %x, want %x", got, want)
	}
}

func TestValuesComeBackAndOthersDiffer(t *testing.T) {
	type flat struct {
		Texts  []string
		Floats []float64
		Counts map[string]int
		Maybe  *int
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Make[flat]().Draw(t, "a"), rapid.Make[flat]().Draw(t, "b")
		data := codec.Append(nil, &a, nil)
		var back, other flat
		if err := codec.Decode(data, &back); err != nil || !bytes.Equal(codec.Append(nil, &back, nil), data) {
			t.Fatalf("%+v came back as %+v (%v)", a, back, err)
		}
		otherData := codec.Append(nil, &b, nil)
		if err := codec.Decode(otherData, &other); err != nil || reflect.DeepEqual(back, other) != bytes.Equal(data, otherData) {
			t.Fatalf("%+v and %+v are encoded as %x and %x (%v)", a, b, data, otherData, err)
		}
		if cut := rapid.IntRange(0, len(data)-1).Draw(t, "cut"); codec.Decode(data[:cut], new(flat)) == nil {
			t.Fatalf("%d of %d bytes were accepted", cut, len(data))
		}
	})
}

func TestWhatIsCalledExactComesBackTheSame(t *testing.T) {
	type value struct {
		Rows  [][]numbers
		Text  string
		Bytes []byte
		Times []time.Time
		Map   map[int]int
	}
	for i, v := range []value{
		{}, {Rows: [][]numbers{nil, {{Flag: true}}}, Text: "a", Bytes: []byte{1}},
		{Rows: [][]numbers{{}}}, {Bytes: []byte{}}, {Times: []time.Time{time.Unix(1, 0).In(time.FixedZone("", 60))}}, {Map: map[int]int{}},
	} {
		data, exact := codec.AppendExact(nil, &v)
		var back value
		if err := codec.Decode(data, &back); err != nil || exact != reflect.DeepEqual(back, v) {
			t.Errorf("value %d came back as %+v (%v), and exact is %t", i, back, err, exact)
		}
	}
}

// Stored outputs and their keys depend on these very bytes.
func TestTheEncodingNeverChanges(t *testing.T) {
	value := record{true, -3, 200, 1.5, "é", []float64{math.Inf(1)}, []byte{7}, [2]int{1, 2}, map[string][]string{"b": nil, "a": {"x"}}, &record{}}
	const want = "0105c8010000c03f02c3a901000000000000f07f010702020402016101017801620001" + "0000000000000000000002000000" + "00"
	data := codec.Append(nil, &value, nil)
	var back record
	if err := codec.Decode(data, &back); hex.EncodeToString(data) != want || err != nil || !reflect.DeepEqual(back, value) {
		t.Errorf("got %x, which decodes to %+v (%v)", data, back, err)
	}
}

func TestATimeIsItsInstant(t *testing.T) {
	local := time.Date(2025, 6, 1, 14, 0, 0, 5, time.FixedZone("", 7200))
	var back time.Time
	if err := codec.Decode(codec.Append(nil, &local, nil), &back); err != nil || !back.Equal(local) || back.Location() != time.UTC {
		t.Errorf("got %v (%v)", back, err)
	}
}

func TestAFieldThatWouldBeLeftOutIsRefused(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("an unexported field was accepted")
		}
	}()
	codec.Append(nil, &struct{ hidden int }{1}, nil)
}
