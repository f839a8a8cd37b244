package cloud

import (
	"context"
	"maps"
	"slices"
	"strconv"
)

// Simulated is a Provider with every size and no quota, on which each change
// is done at once. A server's ID is its name. It serves one goroutine.
type Simulated struct {
	flavors []Flavor
	servers map[string]*simulatedServer
}

type simulatedServer struct {
	Server
	owner    Owner
	previous Flavor
}

// SignIn implements Provider.
func (*Simulated) SignIn(_ context.Context, boot Boot) (SignedIn, error) {
	return SignedIn{Boot: boot}, nil
}

// Flavor implements Provider.
func (s *Simulated) Flavor(_ context.Context, _ Owner, order FlavorOrder) (Flavor, error) {
	want := order.Want
	want.ID = strconv.Itoa(len(s.flavors))
	s.flavors = append(s.flavors, want)
	return want, nil
}

// Create implements Provider.
func (s *Simulated) Create(_ context.Context, owner Owner, request NewServer) (string, error) {
	flavor, err := strconv.Atoi(request.FlavorID)
	if err != nil || flavor < 0 || flavor >= len(s.flavors) {
		return "", Errorf(Refused, "no flavor has the ID %q", request.FlavorID)
	}
	if s.servers == nil {
		s.servers = map[string]*simulatedServer{}
	}
	if s.servers[request.Name] == nil {
		server := Server{ID: request.Name, Name: request.Name, Status: Active, Flavor: s.flavors[flavor], Running: true}
		s.servers[request.Name] = &simulatedServer{Server: server, owner: owner}
	}
	return request.Name, nil
}

// Find implements Provider.
func (s *Simulated) Find(_ context.Context, name string) (Server, error) {
	if server := s.servers[name]; server != nil {
		return server.Server, nil
	}
	return Server{}, Errorf(Refused, "no server has the name or ID %q", name)
}

// Server implements Provider.
func (s *Simulated) Server(_ context.Context, id string) (Server, error) {
	if server := s.servers[id]; server != nil {
		return server.Server, nil
	}
	return Server{ID: id, Status: Gone}, nil
}

// Resize implements Provider.
func (s *Simulated) Resize(ctx context.Context, before Server, to Flavor, mayBeSent bool) error {
	now, err := s.Find(ctx, before.ID)
	if err != nil || now.LastResize != before.LastResize && mayBeSent {
		return err
	}
	if now.LastResize != before.LastResize {
		return before.Overtaken()
	}
	if err := now.Resizable(); err != nil {
		return err
	}
	server := s.servers[before.ID]
	server.previous, server.Flavor, server.Status = server.Flavor, to, VerifyResize
	server.LastResize += "+"
	return nil
}

// Confirm implements Provider.
func (s *Simulated) Confirm(_ context.Context, id string) error {
	if server := s.servers[id]; server != nil {
		server.Status = Active
	}
	return nil
}

// Revert implements Provider.
func (s *Simulated) Revert(_ context.Context, id string) error {
	if server := s.servers[id]; server != nil && server.Status == VerifyResize {
		server.Flavor, server.Status = server.previous, Active
	}
	return nil
}

// Explain implements Provider. A simulated resize fails in only one way.
func (*Simulated) Explain(context.Context, string) (string, error) { return "it was reverted", nil }

// Owned implements Provider.
func (s *Simulated) Owned(_ context.Context, owner Owner) ([]string, error) {
	ids := slices.Sorted(maps.Keys(s.servers))
	return slices.DeleteFunc(ids, func(id string) bool { return s.servers[id].owner != owner }), nil
}

// Delete implements Provider.
func (s *Simulated) Delete(_ context.Context, owner Owner, id string) (bool, error) {
	if server := s.servers[id]; server != nil && server.owner != owner {
		return false, Errorf(Refused, "server %s was not created by this run", id)
	}
	delete(s.servers, id)
	return true, nil
}

// DeleteFlavors implements Provider. Simulated flavors belong to nobody.
func (*Simulated) DeleteFlavors(context.Context, Owner) error { return nil }

// Created implements Provider.
func (s *Simulated) Created(context.Context) (created []Creation, err error) {
	for _, id := range slices.Sorted(maps.Keys(s.servers)) {
		created = append(created, Creation{Kind: ServerKind, ID: id, Name: id, Owner: s.servers[id].owner.ID})
	}
	return created, nil
}
