package openstack

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/keypairs"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/wattflow/wattflow/internal/cloud"
)

// novaServer is the part of a server's document that matters here.
type novaServer struct {
	ID, Name string
	Status   cloud.Status
	Task     string `json:"OS-EXT-STS:task_state"`
	Power    int    `json:"OS-EXT-STS:power_state"`
	Locked   bool
	Tags     []string
	Fault    struct{ Message string }
	Flavor   struct {
		Name                              string     `json:"original_name"`
		Properties                        properties `json:"extra_specs"`
		VCPUs, RAM, Disk, Ephemeral, Swap int
	}
}

// properties are a flavor's extra specs. Nova leaves the field out for a user whom its policy does not show them.
type properties struct {
	values map[string]string
	shown  bool
}

func (p *properties) UnmarshalJSON(data []byte) error {
	p.shown = true
	return json.Unmarshal(data, &p.values)
}

func (n novaServer) server() cloud.Server {
	f := n.Flavor
	server := cloud.Server{
		ID: n.ID, Name: n.Name, Status: n.Status, Task: n.Task, Running: n.Power == servers.RUNNING, Locked: n.Locked, Fault: n.Fault.Message,
		Flavor: cloud.Flavor{
			Name: f.Name, Size: cloud.Size{VCPUs: f.VCPUs, MemoryGB: float64(f.RAM) / mbPerGB},
			DiskGB: f.Disk, EphemeralGB: f.Ephemeral, SwapMB: f.Swap, Properties: f.Properties.values, PropertiesHidden: !f.Properties.shown,
		},
	}
	if n.Status == "DELETED" || n.Status == "SOFT_DELETED" {
		server.Status, server.Task = cloud.Gone, ""
	}
	return server
}

func (s *session) read(ctx context.Context, id string) (novaServer, error) {
	var n novaServer
	result := servers.Get(ctx, s.compute, id)
	if gophercloud.ResponseCodeIs(result.Err, http.StatusNotFound) {
		return novaServer{ID: id, Name: id, Status: cloud.Gone}, nil
	}
	err := result.ExtractInto(&n)
	return n, err
}

func (s *session) list(ctx context.Context, filter servers.ListOpts) ([]servers.Server, error) {
	return all(ctx, servers.ListSimple(s.compute, filter), servers.ExtractServers)
}

func (c *client) Server(ctx context.Context, id string) (cloud.Server, error) {
	return call(ctx, c, "reading server "+id, func(s *session) (cloud.Server, error) {
		n, err := s.read(ctx, id)
		return n.server(), err
	})
}

func (c *client) Find(ctx context.Context, name string) (cloud.Server, error) {
	return call(ctx, c, "finding the server", func(s *session) (cloud.Server, error) {
		if uuidPattern.MatchString(name) {
			if server, err := s.inspect(ctx, strings.ToLower(name)); err != nil || server.Status != cloud.Gone {
				return server, err
			}
		}
		// The filter is a regular expression, in a dialect that depends on Nova's database.
		named, err := s.list(ctx, servers.ListOpts{Name: unsafeInPattern.ReplaceAllString(name, ".")})
		if err != nil {
			return cloud.Server{}, err
		}
		id, err := only("server", name, named, func(s servers.Server) (string, string) { return s.ID, s.Name })
		if err != nil {
			return cloud.Server{}, err
		}
		return s.inspect(ctx, id)
	})
}

var (
	unsafeInPattern = regexp.MustCompile(`[^\pL\pN_-]`)
	unsafeInTag     = regexp.MustCompile(`[^A-Za-z0-9_.-]`)
)

// productTag is on every server that we create.
const productTag = "wattflow"

func ownerTag(owner cloud.Owner) string { return prefix + owner.ID }

// experimentTag keeps the end of a long ID, where its hash is. A tag has at most 60 characters.
func experimentTag(owner cloud.Owner) string {
	tag := unsafeInTag.ReplaceAllString(owner.Experiment, "_")
	return tag[max(0, len(tag)-60):]
}

func (c *client) Create(ctx context.Context, owner cloud.Owner, request cloud.NewServer) (string, error) {
	return call(ctx, c, "creating server "+request.Name, func(s *session) (string, error) {
		owned, err := s.list(ctx, servers.ListOpts{Tags: ownerTag(owner)})
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(owned, func(s servers.Server) bool { return s.Name == request.Name }); i >= 0 {
			return owned[i].ID, nil
		}
		created, err := servers.Create(ctx, s.compute, createOptions(owner, request), nil).Extract()
		if err != nil {
			return "", err
		}
		return created.ID, nil
	})
}

func createOptions(owner cloud.Owner, request cloud.NewServer) servers.CreateOptsBuilder {
	options := servers.CreateOpts{
		Name: request.Name, ImageRef: request.Boot.Image, FlavorRef: request.FlavorID, Networks: request.Boot.Network,
		SecurityGroups: request.SecurityGroups, AvailabilityZone: request.Zone,
		Tags:     []string{productTag, ownerTag(owner), experimentTag(owner)},
		Metadata: map[string]string{"wattflow_experiment": owner.Experiment},
	}
	maps.Copy(options.Metadata, request.Metadata)
	if !isNetworkKeyword(request.Boot.Network) {
		options.Networks = []servers.Network{{UUID: request.Boot.Network}}
	}
	if request.UserData != "" {
		options.UserData = []byte(request.UserData)
	}
	return keypairs.CreateOptsExt{CreateOptsBuilder: options, KeyName: request.KeyName}
}

func (c *client) Owned(ctx context.Context, owner cloud.Owner) ([]string, error) {
	return call(ctx, c, "listing servers", func(s *session) (ids []string, err error) {
		owned, err := s.list(ctx, servers.ListOpts{Tags: ownerTag(owner)})
		for _, server := range owned {
			ids = append(ids, server.ID)
		}
		return ids, err
	})
}

func (c *client) Delete(ctx context.Context, owner cloud.Owner, id string) (bool, error) {
	return call(ctx, c, "deleting server "+id, func(s *session) (bool, error) {
		n, err := s.read(ctx, id)
		switch server := n.server(); {
		case err != nil:
			return false, err
		case server.Status == cloud.Gone:
			// Nova lists a server as DELETED for some seconds, in which it still takes up quota.
			return n.Status != "DELETED", nil
		case server.Task == "deleting" || server.Task == "soft-deleting":
			return false, nil
		case !slices.Contains(n.Tags, ownerTag(owner)):
			return false, cloud.Errorf(cloud.Refused, "it was not created by this run")
		}
		return false, unless(http.StatusNotFound, servers.Delete(ctx, s.compute, id).Err)
	})
}
