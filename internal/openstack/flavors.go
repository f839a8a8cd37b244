package openstack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"

	"github.com/wattflow/wattflow/internal/cloud"
)

const mbPerGB = 1024

func (c *client) Flavor(ctx context.Context, owner cloud.Owner, want cloud.Flavor) (cloud.Flavor, error) {
	return call(ctx, c, "finding a flavor", func(s *session) (cloud.Flavor, error) {
		want.ID, want.Name, want.Size.MemoryGB = "", "", math.Round(want.Size.MemoryGB*mbPerGB)/mbPerGB
		fitting, err := s.fitting(ctx, want)
		if err != nil {
			return want, err
		}
		if i := slices.IndexFunc(fitting, func(f cloud.Flavor) bool { return same(f, want) }); i >= 0 {
			return fitting[i], nil
		}
		if owner.ID == "" {
			if len(fitting) > 0 {
				want.StandIn = &fitting[0]
			}
			return want, nil
		}
		created, err := s.createFlavor(ctx, owner, want)
		switch {
		case !gophercloud.ResponseCodeIs(err, http.StatusForbidden):
			return created, err
		case len(fitting) == 0:
			return want, cloud.Errorf(cloud.Refused, "no flavor has at least %v and a %d GB disk, and this user may not create one", want.Size, want.DiskGB)
		}
		return fitting[0], nil
	})
}

// fitting lists the flavors that could stand in for want, from the smallest.
// Those of other runs may vanish at any time, and do not count.
func (s *session) fitting(ctx context.Context, want cloud.Flavor) ([]cloud.Flavor, error) {
	listed, err := all(ctx, flavors.ListDetail(s.compute, nil), flavors.ExtractFlavors)
	var fitting []cloud.Flavor
	for _, l := range listed {
		f := cloud.Flavor{
			ID: l.ID, Name: l.Name, Size: cloud.Size{VCPUs: l.VCPUs, MemoryGB: float64(l.RAM) / mbPerGB},
			DiskGB: l.Disk, EphemeralGB: l.Ephemeral, SwapMB: l.Swap, Properties: l.ExtraSpecs,
		}
		if !strings.HasPrefix(f.ID, prefix) && fits(f, want) {
			fitting = append(fitting, f)
		}
	}
	excess := func(f cloud.Flavor) float64 { return f.Size.Excess(want.Size) }
	slices.SortFunc(fitting, func(a, b cloud.Flavor) int {
		return cmp.Or(cmp.Compare(excess(a), excess(b)), a.DiskGB+a.EphemeralGB-b.DiskGB-b.EphemeralGB, cmp.Compare(a.ID, b.ID))
	})
	return fitting, err
}

// fits holds if f is at least as large as want, and neither adds nor drops a device such as a GPU.
func fits(f, want cloud.Flavor) bool {
	return f.Size.Covers(want.Size) && f.DiskGB >= want.DiskGB && f.EphemeralGB >= want.EphemeralGB && maps.Equal(devices(f), devices(want))
}

func devices(f cloud.Flavor) map[string]string {
	devices := maps.Clone(f.Properties)
	maps.DeleteFunc(devices, func(key, _ string) bool {
		return !strings.HasPrefix(key, "pci_passthrough:") && !strings.HasPrefix(key, "resources") && !strings.HasPrefix(key, "accel:")
	})
	return devices
}

// same compares contents, since a flavor's name and ID can be reused for another size.
func same(a, b cloud.Flavor) bool {
	return a.Size == b.Size && a.DiskGB == b.DiskGB && a.EphemeralGB == b.EphemeralGB && a.SwapMB == b.SwapMB &&
		maps.Equal(a.Properties, b.Properties)
}

func flavorPrefix(owner cloud.Owner) string { return prefix + owner.ID + "-" }

// createFlavor makes a private flavor, which other projects never see. Its ID
// follows from the owner and the size, so a conflict means that it is there.
func (s *session) createFlavor(ctx context.Context, owner cloud.Owner, f cloud.Flavor) (cloud.Flavor, error) {
	ram := int(f.Size.MemoryGB * mbPerGB)
	f.ID = fmt.Sprintf("%s%dc-%dm-%dd", flavorPrefix(owner), f.Size.VCPUs, ram, f.DiskGB)
	f.Name = f.ID
	err := unless(http.StatusConflict, flavors.Create(ctx, s.compute, flavors.CreateOpts{
		ID: f.ID, Name: f.Name, VCPUs: f.Size.VCPUs, RAM: ram, Disk: &f.DiskGB, Ephemeral: &f.EphemeralGB, Swap: &f.SwapMB,
		IsPublic: new(false), Description: "Temporary; created by wattflow for " + owner.Experiment,
	}).Err)
	if err == nil && len(f.Properties) > 0 {
		err = flavors.CreateExtraSpecs(ctx, s.compute, f.ID, flavors.ExtraSpecsOpts(f.Properties)).Err
	}
	if err == nil {
		err = unless(http.StatusConflict, flavors.AddAccess(ctx, s.compute, f.ID, flavors.AddAccessOpts{Tenant: s.project.ID}).Err)
	}
	return f, err
}

func (c *client) DeleteFlavors(ctx context.Context, owner cloud.Owner) error {
	return do(ctx, c, "deleting flavors", func(s *session) error {
		// A flavor whose creation was cut short before access was granted is in no other list.
		listed, err := all(ctx, flavors.ListDetail(s.compute, flavors.ListOpts{AccessType: flavors.AllAccess}), flavors.ExtractFlavors)
		for _, f := range listed {
			if err == nil && strings.HasPrefix(f.ID, flavorPrefix(owner)) {
				err = unless(http.StatusNotFound, flavors.Delete(ctx, s.compute, f.ID).Err)
			}
		}
		return err
	})
}
