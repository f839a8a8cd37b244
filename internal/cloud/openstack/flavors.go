package openstack

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"

	"github.com/wattflow/wattflow/internal/cloud"
)

const mbPerGB = 1024

func (c *client) Flavor(ctx context.Context, owner cloud.Owner, order cloud.FlavorOrder) (cloud.Flavor, error) {
	order.Want.ID, order.Want.Name = "", ""
	order.Want.Size.MemoryGB = math.Round(order.Want.Size.MemoryGB*mbPerGB) / mbPerGB
	want := order.Want
	return call(ctx, c, "finding a flavor", func(s *session) (cloud.Flavor, error) {
		// Not even a new flavor can keep properties that are hidden.
		if objection := order.Objection(want); objection != "" {
			return want, cloud.Errorf(cloud.Refused, "any other flavor %s", objection)
		}
		offered, err := s.offered(ctx)
		if err != nil {
			return want, err
		}
		chosen, barred := order.Choose(offered)
		if chosen != nil && chosen.Size == want.Size && cloud.Changes(want, *chosen) == "" {
			return *chosen, nil
		}
		if owner.ID == "" {
			want.StandIn, want.Barred = chosen, barred
			return want, nil
		}
		created, err := s.createFlavor(ctx, owner, want)
		switch {
		case !gophercloud.ResponseCodeIs(err, http.StatusForbidden):
			return created, err
		case chosen != nil:
			return *chosen, nil
		case order.Has.Covers(want.Size):
			return cloud.Flavor{Size: order.Has, Barred: barred}, nil
		case barred != nil:
			return want, cloud.Errorf(cloud.Refused, "this user may not create a flavor with %v, and the closest, %s, %s", want.Size, barred.Name, order.Objection(*barred))
		}
		return want, cloud.Errorf(cloud.Refused, "no flavor has at least %v and a %d GB disk, and this user may not create one", want.Size, want.DiskGB)
	})
}

// offered lists the cloud's flavors. Those of other runs may vanish at any time, and do not count.
func (s *session) offered(ctx context.Context) (offered []cloud.Flavor, err error) {
	listed, err := all(ctx, flavors.ListDetail(s.compute, nil), flavors.ExtractFlavors)
	for _, f := range listed {
		if !strings.HasPrefix(f.ID, prefix) {
			offered = append(offered, cloud.Flavor{
				ID: f.ID, Name: f.Name, Size: cloud.Size{VCPUs: f.VCPUs, MemoryGB: float64(f.RAM) / mbPerGB},
				DiskGB: f.Disk, EphemeralGB: f.Ephemeral, SwapMB: f.Swap, Properties: f.ExtraSpecs,
			})
		}
	}
	return offered, err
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
		listed, err := s.everyFlavor(ctx)
		for _, f := range listed {
			if err == nil && strings.HasPrefix(f.ID, flavorPrefix(owner)) {
				err = unless(http.StatusNotFound, flavors.Delete(ctx, s.compute, f.ID).Err)
			}
		}
		return err
	})
}

// everyFlavor includes one whose creation was cut short before access was granted, which is in no other list.
func (s *session) everyFlavor(ctx context.Context) ([]flavors.Flavor, error) {
	return all(ctx, flavors.ListDetail(s.compute, flavors.ListOpts{AccessType: flavors.AllAccess}), flavors.ExtractFlavors)
}
