package openstack

import (
	"context"
	"regexp"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"github.com/gophercloud/gophercloud/v2/pagination"

	"github.com/wattflow/wattflow/internal/cloud"
)

var uuidPattern = regexp.MustCompile(`(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func isNetworkKeyword(network string) bool { return network == "none" || network == "auto" }

// all returns the items of every page.
func all[T any](ctx context.Context, pager pagination.Pager, extract func(pagination.Page) ([]T, error)) (items []T, err error) {
	err = pager.EachPage(ctx, func(_ context.Context, page pagination.Page) (bool, error) {
		more, err := extract(page)
		items = append(items, more...)
		return true, err
	})
	return items, err
}

// only returns the ID of the one item that has a name.
func only[T any](kind, name string, items []T, identify func(T) (id, name string)) (string, error) {
	var ids []string
	for _, item := range items {
		if id, itsName := identify(item); itsName == name {
			ids = append(ids, id)
		}
	}
	switch len(ids) {
	case 0:
		return "", cloud.Errorf(cloud.Refused, "no %s has the name or ID %q", kind, name)
	case 1:
		return ids[0], nil
	}
	return "", cloud.Errorf(cloud.Refused, "%d %ss are named %q; give one of their IDs: %s", len(ids), kind, name, strings.Join(ids, ", "))
}

func (s *session) imageID(ctx context.Context, name string) (string, error) {
	if uuidPattern.MatchString(name) {
		return name, nil
	}
	glance, err := openstack.NewImageV2(s.provider, s.endpoint)
	if err != nil {
		return "", err
	}
	found, err := all(ctx, images.List(glance, images.ListOpts{Name: name}), images.ExtractImages)
	if err != nil {
		return "", err
	}
	return only("image", name, found, func(i images.Image) (string, string) { return i.ID, i.Name })
}

func (s *session) networkID(ctx context.Context, name string) (string, error) {
	if uuidPattern.MatchString(name) {
		return name, nil
	}
	neutron, err := openstack.NewNetworkV2(s.provider, s.endpoint)
	if err != nil {
		return "", err
	}
	found, err := all(ctx, networks.List(neutron, networks.ListOpts{Name: name}), networks.ExtractNetworks)
	if err != nil {
		return "", err
	}
	return only("network", name, found, func(n networks.Network) (string, string) { return n.ID, n.Name })
}
