package cloud

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Flavor is a size that a cloud offers.
type Flavor struct {
	ID          string            `json:"id,omitempty"` // a server's own flavor has none
	Name        string            `json:"name,omitempty"`
	Size        Size              `json:"size"`
	DiskGB      int               `json:"disk_gb"`
	EphemeralGB int               `json:"ephemeral_gb,omitempty"`
	SwapMB      int               `json:"swap_mb,omitempty"`
	Properties  map[string]string `json:"properties,omitempty"`
	// PropertiesHidden says that the cloud's policy keeps a server's properties from this user.
	PropertiesHidden bool `json:"properties_hidden,omitempty"`
	// StandIn is what would be used if this flavor, which does not exist yet, may not be created.
	StandIn *Flavor `json:"stand_in,omitempty"`
	// Barred is what would be used, or would stand in, if the changes that it brings were allowed.
	Barred *Flavor `json:"barred,omitempty"`
}

// Allowed is what a flavor may change about a server, besides its size.
type Allowed struct {
	PropertyChange bool `json:"property_change,omitempty"`
	DiskGrowth     bool `json:"disk_growth,omitempty"`
}

// FlavorOrder asks for a flavor. Unless it says otherwise, all but the size must be as in Want.
type FlavorOrder struct {
	Want Flavor `json:"want"`
	// Has is the size of the server to resize.
	Has Size `json:"has,omitzero"`
	// New says that the server is yet to be created, so that no disk can grow.
	New   bool    `json:"new,omitempty"`
	Allow Allowed `json:"allow,omitzero"`
}

// Covers reports whether s has at least as much of each resource as want.
func (s Size) Covers(want Size) bool { return s.VCPUs >= want.VCPUs && s.MemoryGB >= want.MemoryGB }

// Excess orders the sizes that cover want, from the smallest.
func (s Size) Excess(want Size) float64 {
	return float64(s.VCPUs)/float64(want.VCPUs) + s.MemoryGB/want.MemoryGB
}

// WorthResizing reports whether the size on offer serves want better than the one that a server has.
func WorthResizing(has, want, offered Size) bool {
	return !has.Covers(want) || offered.Excess(want) < has.Excess(want)
}

// Choose returns the best of the offered flavors that the order allows. If there is
// none, it returns the best that the order bars, or neither.
func (o FlavorOrder) Choose(offered []Flavor) (chosen, barred *Flavor) {
	want := o.Want
	fitting := slices.DeleteFunc(slices.Clone(offered), func(f Flavor) bool {
		return !f.fits(want) || !WorthResizing(o.Has, want.Size, f.Size)
	})
	slices.SortFunc(fitting, func(a, b Flavor) int {
		return cmp.Or(
			cmp.Compare(o.disruption(a), o.disruption(b)),
			cmp.Compare(a.Size.Excess(want.Size), b.Size.Excess(want.Size)),
			cmp.Compare(len(propertyChanges(want, a)), len(propertyChanges(want, b))),
			cmp.Compare(a.DiskGB+a.EphemeralGB, b.DiskGB+b.EphemeralGB),
			cmp.Compare(a.ID, b.ID),
		)
	})
	if i := slices.IndexFunc(fitting, func(f Flavor) bool { return o.Objection(f) == "" }); i >= 0 {
		return &fitting[i], nil
	}
	if len(fitting) > 0 {
		return nil, &fitting[0]
	}
	return nil, nil
}

// disruption ranks flavors before their size does: one changed property counts for more than a larger disk.
func (o FlavorOrder) disruption(f Flavor) int {
	changed := len(propertyChanges(o.Want, f))
	if o.New {
		// On many clouds every flavor has some property, and having fewer is no reason to be larger.
		return min(changed, 1)
	}
	return 2*changed + min(len(diskGrowth(o.Want, f)), 1)
}

// Objection says what f would change that the order does not allow, and how to allow it. It is empty if f may be used.
func (o FlavorOrder) Objection(f Flavor) string {
	var changes, flags, keys []string
	if changed := propertyChanges(o.Want, f); len(changed) > 0 && !o.Allow.PropertyChange {
		changes = append(changes, fmt.Sprintf("change %.240s", strings.Join(changed, ", ")))
		flags, keys = append(flags, "--allow-property-change"), append(keys, "params.openstack.allow_property_change")
	}
	if grown := diskGrowth(o.Want, f); len(grown) > 0 && !o.Allow.DiskGrowth && !o.New {
		changes = append(changes, "grow "+strings.Join(grown, " and ")+" for good")
		flags, keys = append(flags, "--allow-disk-growth"), append(keys, "params.openstack.allow_disk_growth")
	}
	if len(changes) == 0 {
		return ""
	}
	return fmt.Sprintf("would %s; allow that with %s (in a spec, %s)", strings.Join(changes, ", and "), strings.Join(flags, " "), strings.Join(keys, " and "))
}

// Changes describes what going from one flavor to another does besides setting the size. It is empty if nothing.
func Changes(from, to Flavor) string {
	var changes []string
	if changed := propertyChanges(from, to); len(changed) > 0 {
		changes = append(changes, "changing "+strings.Join(changed, ", "))
	}
	if grown := diskGrowth(from, to); len(grown) > 0 {
		changes = append(changes, "growing "+strings.Join(grown, " and ")+", which cannot be undone")
	}
	return strings.Join(changes, ", and ")
}

// propertyChanges counts swap among the properties.
func propertyChanges(from, to Flavor) (changes []string) {
	if from.PropertiesHidden {
		changes = append(changes, "properties that the cloud hides from this user")
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(from.Properties)), maps.Keys(to.Properties))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if before, after := from.property(key), to.property(key); before != after {
			changes = append(changes, fmt.Sprintf("%s from %s to %s", key, before, after))
		}
	}
	if from.SwapMB != to.SwapMB {
		changes = append(changes, fmt.Sprintf("swap from %d to %d MB", from.SwapMB, to.SwapMB))
	}
	return changes
}

func (f Flavor) property(key string) string {
	if value, set := f.Properties[key]; set {
		return fmt.Sprintf("%q", value)
	}
	return "unset"
}

func diskGrowth(from, to Flavor) (grown []string) {
	if to.DiskGB > from.DiskGB {
		grown = append(grown, fmt.Sprintf("the root disk from %d to %d GB", from.DiskGB, to.DiskGB))
	}
	if to.EphemeralGB > from.EphemeralGB {
		grown = append(grown, fmt.Sprintf("the ephemeral disk from %d to %d GB", from.EphemeralGB, to.EphemeralGB))
	}
	return grown
}

// fits holds if f is at least as large as want, and neither adds nor drops a device such as a GPU.
func (f Flavor) fits(want Flavor) bool {
	return f.Size.Covers(want.Size) && f.DiskGB >= want.DiskGB && f.EphemeralGB >= want.EphemeralGB && maps.Equal(f.devices(), want.devices())
}

func (f Flavor) devices() map[string]string {
	devices := maps.Clone(f.Properties)
	maps.DeleteFunc(devices, func(key, _ string) bool {
		return !strings.HasPrefix(key, "pci_passthrough:") && !strings.HasPrefix(key, "resources") && !strings.HasPrefix(key, "accel:")
	})
	return devices
}
