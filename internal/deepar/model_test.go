package deepar

import (
	"bytes"
	"errors"
	"math"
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
			if step == 2 {
				undisturbed.SetLearningRate(0.1 / 3)
				resumed.SetLearningRate(0.1 / 3)
			}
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
		if resumed.Steps() != 6 || resumed.LearningRate() != 0.1/3 || !bytes.Equal(mustMarshal(t, resumed), mustMarshal(t, undisturbed)) {
			t.Error("the resumed trainer differs")
		}
		var loaded Model
		if err := loaded.UnmarshalBinary(mustMarshal(t, resumed.Model())); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(loaded.Config(), config) || !slices.Equal(loaded.weights, undisturbed.model.weights) {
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

func TestCloneCopyAndBlend(t *testing.T) {
	config := smallConfig(LSTM, Gaussian)
	trainer, batch := mustTrainer(t, config), randomBatch(config, 1, 3, 9)
	live := trainer.Model()
	first, mean := live.Clone(), live.Clone()
	loss := mustLoss(t, live, batch)
	mustStep(t, trainer, batch, 1)
	if mustLoss(t, first, batch) != loss || mustLoss(t, live, batch) >= loss {
		t.Error("a step must improve the live model and leave its clone alone")
	}
	if err := mean.Blend(live, 0.25); err != nil {
		t.Fatal(err)
	}
	for i, got := range mean.weights {
		if want := 0.75*first.weights[i] + 0.25*live.weights[i]; math.Abs(float64(got-want)) > 1e-6 {
			t.Fatalf("weight %d is %g, want %g", i, got, want)
		}
	}
	if err := live.CopyFrom(first); err != nil {
		t.Fatal(err)
	}
	trainer.SetLearningRate(0)
	if mustStep(t, trainer, batch, 1); mustLoss(t, trainer.Model(), batch) != loss {
		t.Error("training did not go on from the copied weights")
	}
	other := mustTrainer(t, smallConfig(GRU, Gaussian)).Model()
	if live.CopyFrom(other) == nil || live.Blend(other, 0.5) == nil || live.Blend(first, 1.5) == nil {
		t.Error("a wrong shape or share was accepted")
	}
}

func TestLoadingIntoTheLiveModel(t *testing.T) {
	config := smallConfig(LSTM, Gaussian)
	loading, copying, batch := mustTrainer(t, config), mustTrainer(t, config), randomBatch(config, 1, 3, 9)
	first := loading.Model().Clone()
	for range 2 {
		mustStep(t, loading, batch, 1)
		mustStep(t, copying, batch, 1)
		if !bytes.Equal(mustMarshal(t, loading), mustMarshal(t, copying)) {
			t.Fatal("loading weights and copying them lead to different steps")
		}
		if err := errors.Join(loading.Model().UnmarshalBinary(mustMarshal(t, first)), copying.Model().CopyFrom(first)); err != nil {
			t.Fatal(err)
		}
	}
	other := mustTrainer(t, smallConfig(GRU, Gaussian)).Model()
	if err := loading.Model().UnmarshalBinary(mustMarshal(t, other)); err != nil {
		t.Fatal(err)
	}
	if _, err := loading.Step(batch, 1); err == nil {
		t.Error("the trainer went on with a model of another shape")
	}
}
