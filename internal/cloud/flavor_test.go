package cloud

import (
	"maps"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestChoose(t *testing.T) {
	prod := map[string]string{"hw:cpu_policy": "dedicated", "tier": "prod"}
	flavor := func(id string, vcpus, diskGB int, properties map[string]string) Flavor {
		return Flavor{ID: id, Size: Size{vcpus, 1}, DiskGB: diskGB, Properties: properties}
	}
	swapping, scratch := flavor("swap", 4, 10, prod), flavor("scratch", 4, 10, prod)
	swapping.SwapMB, scratch.EphemeralGB = 512, 20
	var (
		same      = flavor("same", 8, 10, prod)
		bigDisk   = flavor("big-disk", 4, 40, prod)
		throttled = flavor("throttled", 4, 10, map[string]string{"quota:cpu_quota": "10000"})
		near      = flavor("near", 6, 10, map[string]string{"hw:cpu_policy": "dedicated", "tier": "test"})
		gpu       = flavor("gpu", 4, 10, map[string]string{"hw:cpu_policy": "dedicated", "tier": "prod", "resources:VGPU": "1"})
		anything  = Allowed{PropertyChange: true, DiskGrowth: true}
	)
	for name, test := range map[string]struct {
		order          FlavorOrder
		offered        []Flavor
		chosen, barred string
	}{
		"equal properties before size": {offered: []Flavor{throttled, bigDisk, same}, chosen: "same"},
		"even if changes are allowed":  {order: FlavorOrder{Allow: anything}, offered: []Flavor{throttled, bigDisk, same}, chosen: "same"},
		"other properties":             {order: FlavorOrder{Allow: Allowed{DiskGrowth: true}}, offered: []Flavor{throttled}, barred: "throttled"},
		"other swap":                   {offered: []Flavor{swapping}, barred: "swap"},
		"a larger root disk":           {order: FlavorOrder{Allow: Allowed{PropertyChange: true}}, offered: []Flavor{bigDisk}, barred: "big-disk"},
		"a larger ephemeral disk":      {offered: []Flavor{scratch}, barred: "scratch"},
		"the fewest changes":           {order: FlavorOrder{Allow: anything}, offered: []Flavor{throttled, near}, chosen: "near"},
		"only what is allowed":         {order: FlavorOrder{Allow: Allowed{PropertyChange: true}}, offered: []Flavor{bigDisk, near}, chosen: "near"},
		"never another device":         {order: FlavorOrder{Allow: anything}, offered: []Flavor{gpu}},
		"a shrink skips its own size":  {order: FlavorOrder{Has: same.Size}, offered: []Flavor{same, throttled}, barred: "throttled"},
		"a new server's disk is free":  {order: FlavorOrder{New: true}, offered: []Flavor{same, bigDisk, throttled}, chosen: "big-disk"},
		"a new server's kind is not":   {order: FlavorOrder{New: true}, offered: []Flavor{throttled}, barred: "throttled"},
	} {
		test.order.Want = flavor("", 4, 10, prod)
		if chosen, barred := test.order.Choose(test.offered); idOf(chosen) != test.chosen || idOf(barred) != test.barred {
			t.Errorf("%s: it chose %q and barred %q", name, idOf(chosen), idOf(barred))
		}
	}
}

func idOf(f *Flavor) string {
	if f == nil {
		return ""
	}
	return f.ID
}

func TestByDefaultOnlyTheSizeChanges(t *testing.T) {
	flavors := rapid.Custom(func(t *rapid.T) Flavor {
		upTo := func(most int, label string) int { return rapid.IntRange(0, most).Draw(t, label) }
		return Flavor{
			ID: strconv.Itoa(upTo(99, "ID")), Size: Size{1 + upTo(3, "vCPUs"), float64(1 + upTo(3, "memory"))},
			DiskGB: upTo(1, "disk"), EphemeralGB: upTo(1, "ephemeral"), SwapMB: upTo(1, "swap"),
			Properties: rapid.MapOfN(rapid.Just("tier"), rapid.SampledFrom([]string{"", "unset", "prod"}), 0, 1).Draw(t, "properties"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		want, offered := flavors.Draw(t, "want"), rapid.SliceOfN(flavors, 20, 60).Draw(t, "offered")
		keeps := func(f Flavor) bool {
			return f.Size.Covers(want.Size) && f.DiskGB == want.DiskGB && f.EphemeralGB == want.EphemeralGB && f.SwapMB == want.SwapMB &&
				maps.Equal(f.Properties, want.Properties)
		}
		chosen, _ := FlavorOrder{Want: want}.Choose(offered)
		if chosen != nil && !keeps(*chosen) {
			t.Fatalf("it chose %+v", chosen)
		}
		for _, f := range offered {
			if keeps(f) && (chosen == nil || f.Size.Excess(want.Size) < chosen.Size.Excess(want.Size)) {
				t.Fatalf("it chose %+v, and passed over %+v", chosen, f)
			}
		}
	})
}
