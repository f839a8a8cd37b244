package openstack

import (
	"context"
	"regexp"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/pagination"

	"github.com/wattflow/wattflow/internal/cloud"
)

// ownerInName finds the owner's ID in the name of one of our servers, or in the ID of one of our flavors.
var ownerInName = regexp.MustCompile(`^` + prefix + `([0-9a-f]{12})-`)

func (c *client) Created(ctx context.Context) ([]cloud.Creation, error) {
	return call(ctx, c, "listing what wattflow created", func(s *session) (created []cloud.Creation, err error) {
		tagged, err := all(ctx, servers.List(s.compute, servers.ListOpts{Tags: productTag}), func(page pagination.Page) (listed []novaServer, err error) {
			err = servers.ExtractServersInto(page, &listed)
			return listed, err
		})
		if err != nil {
			return nil, err
		}
		for _, n := range tagged {
			// A server that was renamed or has lost its tag is now someone's own.
			match := ownerInName.FindStringSubmatch(n.Name)
			if match != nil && slices.Contains(n.Tags, ownerTag(cloud.Owner{ID: match[1]})) && n.server().Status != cloud.Gone {
				created = append(created, cloud.Creation{Kind: cloud.ServerKind, ID: n.ID, Name: n.Name, Owner: match[1]})
			}
		}
		flavors, err := s.everyFlavor(ctx)
		for _, f := range flavors {
			if match := ownerInName.FindStringSubmatch(f.ID); match != nil {
				created = append(created, cloud.Creation{Kind: cloud.FlavorKind, ID: f.ID, Name: f.Name, Owner: match[1]})
			}
		}
		return created, err
	})
}
