package deepar

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestResumeGivesTheBitsOfAnUndisturbedRun(t *testing.T) {
	skipIfShort(t)
	eachKind(t, func(t *testing.T, config Config) {
		undisturbed, resumed := mustTrainer(t, config), mustTrainer(t, config)
		for step := range 6 {
			saved := mustMarshal(t, resumed)
			resumed = new(Trainer)
			if err := resumed.UnmarshalBinary(saved); err != nil {
				t.Fatal(err)
			}
			batch := awkwardBatch(config, uint64(step), 7, 20)
			if want, got := mustStep(t, undisturbed, batch, 1), mustStep(t, resumed, batch, 2); got != want {
				t.Fatalf("step %d: loss %g, want %g", step, got, want)
			}
		}
		if resumed.steps != 6 || !bytes.Equal(mustMarshal(t, resumed), mustMarshal(t, undisturbed)) {
			t.Error("the resumed trainer differs")
		}
		var loaded Model
		if err := loaded.UnmarshalBinary(mustMarshal(t, resumed.Model())); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(loaded.config, config) || !slices.Equal(loaded.weights, undisturbed.model.weights) {
			t.Error("the loaded model differs")
		}
	})
}

func TestUnmarshalRefusesWhatItCannotTrust(t *testing.T) {
	config := smallConfig(GRU, Gaussian)
	config.Hidden = 1
	trainer := mustTrainer(t, config)
	m, saved := trainer.Model(), mustMarshal(t, trainer.Model())
	short, _ := m.encode("model", header{Config: config})
	spoiled, _ := m.encode("model", header{Config: config}, slices.Repeat([]float32{nan}, m.size))
	shapeless, _ := m.encode("model", header{}, m.weights)
	for want, data := range map[string][]byte{
		"format version 2, and this build reads up to version 1": bytes.Replace(saved, []byte("model 1"), []byte("model 2"), 1),
		"not a saved model": mustMarshal(t, trainer),
		"length":            short,
		"not finite":        spoiled,
		"layers":            shapeless,
	} {
		if err := new(Model).UnmarshalBinary(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for i := range saved {
		flipped := slices.Clone(saved)
		flipped[i] ^= 4
		if m.UnmarshalBinary(saved[:i]) == nil || m.UnmarshalBinary(flipped) == nil {
			t.Fatalf("damage at byte %d went unseen", i)
		}
	}
	if !bytes.Equal(saved, mustMarshal(t, m)) {
		t.Error("a refused load changed the model")
	}
}

func TestACloneOutlivesTraining(t *testing.T) {
	config := smallConfig(LSTM, Gaussian)
	trainer, batch := mustTrainer(t, config), randomBatch(config, 1, 3, 9)
	live := trainer.Model()
	first := live.Clone()
	loss := mustLoss(t, live, batch)
	mustStep(t, trainer, batch, 1)
	if mustLoss(t, first, batch) != loss || mustLoss(t, live, batch) >= loss {
		t.Error("a step must improve the live model and leave its clone alone")
	}
	if err := live.UnmarshalBinary(mustMarshal(t, first)); err != nil {
		t.Fatal(err)
	}
	if _, err := trainer.Step(batch, 1); err == nil {
		t.Error("the trainer went on with a model that was replaced")
	}
}
