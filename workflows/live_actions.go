package workflows

import (
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/runner"
)

// gate admits a turn's actions a few at a time.
type gate struct{ inside, limit int }

// pass runs an action. If the cloud has no room for it beside the others, it
// narrows the gate and tries again.
func (g *gate) pass(ctx workflow.Context, action func() error) error {
	for {
		if err := workflow.Await(ctx, func() bool { return g.inside < g.limit }); err != nil {
			return err
		}
		limit := g.limit
		g.inside++
		err := action()
		g.inside--
		if failure := applicationError(err); failure == nil || failure.Type() != string(cloud.NoRoom) || limit == 1 {
			return err
		}
		g.limit = max(1, min(g.limit, limit-1, g.inside))
	}
}

// performAll returns only when every action has ended. The first failure cancels the rest.
func (t *liveTrial) performAll(ctx workflow.Context, actions []cloud.Action) (seen []cloud.Observation, failure error) {
	seen = make([]cloud.Observation, len(actions))
	g, started := gate{limit: min(t.Opened.Site.MaxServers, len(actions))}, workflow.Now(ctx)
	shared, cancel := workflow.WithCancel(ctx)
	defer cancel()
	running := workflow.NewWaitGroup(ctx)
	for i, action := range actions {
		running.Add(1)
		workflow.Go(shared, func(ctx workflow.Context) {
			defer running.Done()
			err := g.pass(ctx, func() (err error) {
				start := workflow.Now(ctx).Sub(started).Seconds()
				seen[i], err = t.perform(ctx, action)
				seen[i].StartS, seen[i].EndS = start, workflow.Now(ctx).Sub(started).Seconds()
				return err
			})
			if err != nil && failure == nil {
				failure = fail(cloud.Refused, "%s: %s", action.Label, Reason(err))
				cancel()
			}
		})
	}
	running.Wait(ctx)
	return seen, failure
}

func (t *liveTrial) perform(ctx workflow.Context, action cloud.Action) (seen cloud.Observation, err error) {
	server := t.Servers[action.Server]
	switch action.Verb {
	case cloud.Create:
		server, err = t.create(ctx, action)
	case cloud.Probe:
		return t.probe(ctx, action)
	case cloud.Resize:
		var resized Resized
		order := resizeOrder{Tenant: t.Tenant, Server: server.ID, Size: action.Size, Allow: t.Opened.Site.Allowed(), Guest: t.hasGuests()}
		resized, err = order.run(ctx, action.Label)
		server.Size, t.Flavor = resized.To.Size, &resized.To
	case cloud.Run:
		return t.work(ctx, action, server)
	}
	if t.Servers == nil {
		t.Servers = map[string]ownServer{}
	}
	t.Servers[action.Server] = server
	return cloud.Observation{ServerID: server.ID, Size: server.Size}, err
}

func (t *liveTrial) hasGuests() bool { return t.Opened.Context != "" }

// nameOf is a server's name in the cloud, and its worker's task queue.
func (t *liveTrial) nameOf(action cloud.Action) string {
	return "wattflow-" + t.Tenant.Owner.ID + "-" + action.Server
}

// flavorOrder is for a new server. The job's own may have any properties. A probe needs the
// same as that has, since what it measures must hold there.
func (t *liveTrial) flavorOrder(size cloud.Size) cloud.FlavorOrder {
	site := t.Opened.Site
	order := cloud.FlavorOrder{Want: cloud.Flavor{Size: size, DiskGB: site.DiskGB}, New: true, Allow: site.Allowed()}
	if t.Flavor == nil {
		order.Allow.PropertyChange = true
	} else {
		order.Want.Properties, order.Want.SwapMB = t.Flavor.Properties, t.Flavor.SwapMB
	}
	return order
}

// create returns the server's ID also if it then fails to start.
func (t *liveTrial) create(ctx workflow.Context, action cloud.Action) (server ownServer, err error) {
	site := t.Opened.Site
	flavor, err := t.Tenant.flavor(ctx, t.flavorOrder(action.Size))
	if err != nil {
		return server, err
	}
	if action.Verb == cloud.Create {
		t.Flavor = &flavor
	}
	request := activities.CreateRequest{Account: t.Tenant.Account, Server: cloud.NewServer{
		Name: t.nameOf(action), FlavorID: flavor.ID, Boot: t.Boot, KeyName: site.KeyName, SecurityGroups: site.SecurityGroups, Zone: site.Zone,
	}}
	if t.hasGuests() {
		request.Guest = &site.Guest
	}
	server.Size = flavor.Size
	if err := t.noteServer(ctx, request.Server.Name, true); err != nil {
		return server, err
	}
	if err := change(ctx, cloudCalls.CreateServer, "create "+action.Label, request, &server.ID); err != nil {
		return server, err
	}
	now, err := t.Tenant.await(ctx, server.ID, action.Label+" to start", startEnded())
	switch {
	case err != nil:
		return server, err
	case now.Status != cloud.Active:
		return server, startFailure(now, flavor.Size)
	case t.hasGuests():
		err = t.Tenant.onGuest(ctx, now.Name, calls.Greet, "wait for the worker in "+action.Label, nil)
	}
	return server, err
}

// startEnded returns a test for the end of a server's start. Nova records a fault just after
// the status ERROR, or never, so a server without one is read a few times more.
func startEnded() func(cloud.Server) bool {
	readsLeft := 5
	return func(server cloud.Server) bool {
		if server.Status == cloud.Broken && server.Fault == "" && readsLeft > 0 {
			readsLeft--
			return false
		}
		return server.Settled()
	}
}

func startFailure(server cloud.Server, size cloud.Size) error {
	switch {
	case strings.Contains(server.Fault, "No valid host"):
		return fail(cloud.NoRoom, "no host has room for a server with %v: %s", size, server.Fault)
	case strings.Contains(server.Fault, "Quota exceeded"):
		return fail(cloud.NoRoom, "over quota: %s", server.Fault)
	}
	return fail(cloud.Refused, "the server did not start, and is %s: %s", server.Status, server.Fault)
}

func (t *liveTrial) probe(ctx workflow.Context, action cloud.Action) (seen cloud.Observation, err error) {
	server, err := t.create(ctx, action)
	if err == nil {
		seen, err = t.work(ctx, action, server)
	}
	if server.ID != "" {
		if left := t.Tenant.remove(steady(ctx), server.ID, action.Label); left != nil {
			return seen, both(err, left)
		}
	}
	return seen, both(err, t.noteServer(ctx, t.nameOf(action), false))
}

func (t *liveTrial) work(ctx workflow.Context, action cloud.Action, server ownServer) (cloud.Observation, error) {
	var done activities.PhaseDone
	var err error
	if action.Work != nil {
		task := cloud.Task{Work: *action.Work, Size: server.Size, Probe: action.Verb == cloud.Probe}
		err = t.Tenant.onGuest(ctx, t.nameOf(action), calls.RunPhase, "run "+action.Label, &done, activities.Phase{Task: task, Context: t.Opened.Context})
	}
	if failure := applicationError(err); failure != nil {
		_ = failure.Details(&done) // only a command's own failure has any
	}
	if done.Context != "" {
		t.Opened.Context = done.Context
		t.Outputs = append(t.Outputs, runner.Output{Phase: action.Label, Context: done.Context})
	}
	return cloud.Observation{ServerID: server.ID, Size: server.Size, Usage: done.Usage, Context: done.Context}, err
}
