package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/cloud"
)

// ResizeRequest starts a Resize.
type ResizeRequest struct {
	Cloud  string `json:"cloud,omitempty"`
	Server string `json:"server"` // a name or an ID
	// Size keeps what the server has of a resource that is zero here.
	Size    cloud.Size    `json:"size"`
	Allow   cloud.Allowed `json:"allow,omitzero"`
	DryRun  bool          `json:"dry_run,omitempty"`
	Timeout time.Duration `json:"timeout_ns"`
}

// Resized is the result of a resize.
type Resized struct {
	ID     string       `json:"server_id"`
	Name   string       `json:"server"`
	Status cloud.Status `json:"server_status"`
	From   cloud.Flavor `json:"from"`
	To     cloud.Flavor `json:"to"`
	// Changed says that the server was resized or, in a dry run, would be.
	Changed bool `json:"changed"`
}

func unchanged(s cloud.Server) Resized {
	return Resized{ID: s.ID, Name: s.Name, Status: s.Status, From: s.Flavor, To: s.Flavor}
}

// Resize resizes a server that wattflow did not create, and removes any flavor that it made for that.
func Resize(ctx workflow.Context, request ResizeRequest) (Resized, error) {
	t := newTenant(ctx, request.Cloud, workflow.GetInfo(ctx).WorkflowExecution.ID, request.Timeout)
	if _, err := t.signIn(ctx, "get a token", cloud.Boot{}); err != nil {
		return Resized{}, err
	}
	var server cloud.Server
	if err := ask(ctx, cloudCalls.FindServer, "find "+request.Server, t.server(request.Server), &server); err != nil {
		return Resized{}, err
	}
	has := server.Flavor.Size
	order := resizeOrder{Tenant: t, Server: server.ID, Allow: request.Allow, Size: cloud.Size{
		VCPUs: cmp.Or(request.Size.VCPUs, has.VCPUs), MemoryGB: cmp.Or(request.Size.MemoryGB, has.MemoryGB),
	}}
	if request.DryRun {
		order.Tenant.Owner = cloud.Owner{}
		return order.choose(ctx, server)
	}
	resized, err := order.run(ctx, server.Name)
	return resized, both(err, t.removeFlavors(ctx))
}

// resizeOrder is the argument of ResizeServer.
type resizeOrder struct {
	Tenant tenant        `json:"tenant"`
	Server string        `json:"server"`
	Size   cloud.Size    `json:"size"`
	Allow  cloud.Allowed `json:"allow,omitzero"`
	// Guest says that the server's worker must answer before the resize is confirmed.
	Guest bool `json:"guest,omitempty"`
}

// run names the child after the server, so that Temporal allows one resize of it at a time.
func (o resizeOrder) run(ctx workflow.Context, label string) (resized Resized, err error) {
	id := "resize-server-" + o.Server
	err = workflow.ExecuteChildWorkflow(childOptions(ctx, id, "resize to "+o.Size.String()+": "+label), ResizeServer, o).Get(ctx, &resized)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		err = fail(cloud.Refused, "another resize of %s is under way, as the workflow %s", label, id)
	}
	return resized, err
}

// choose picks the flavor. It keeps all but the size, unless the order allows more.
func (o resizeOrder) choose(ctx workflow.Context, server cloud.Server) (choice Resized, err error) {
	choice = unchanged(server)
	if err := server.Resizable(); err != nil {
		return choice, fail(cloud.Refused, "%v", err)
	}
	if o.Size == server.Flavor.Size {
		return choice, nil
	}
	want := server.Flavor
	want.Size = o.Size
	flavor, err := o.Tenant.flavor(ctx, cloud.FlavorOrder{Want: want, Has: server.Flavor.Size, Allow: o.Allow})
	choice.To.Barred = flavor.Barred
	if err == nil && flavor.Size != server.Flavor.Size && cloud.WorthResizing(server.Flavor.Size, o.Size, flavor.Size) {
		choice.To, choice.Changed = flavor, true
	}
	return choice, err
}

// ResizeServer resizes a server, checks it, and confirms. If the check fails, or
// the workflow is cancelled before the confirm, it reverts.
func ResizeServer(ctx workflow.Context, o resizeOrder) (Resized, error) {
	t := o.Tenant
	var before cloud.Server
	if err := ask(ctx, cloudCalls.FindServer, "read the server", t.server(o.Server), &before); err != nil {
		return Resized{}, err
	}
	choice, err := o.choose(ctx, before)
	if err != nil || !choice.Changed {
		return choice, err
	}
	request := activities.ResizeRequest{Account: t.Account, Before: before, To: choice.To}
	if err := change(ctx, cloudCalls.StartResize, "resize to "+choice.To.Name, request, nil); err != nil {
		return choice, err
	}
	// Nova cannot stop a resize: even a cancel must wait until it can be reverted.
	now, err := t.await(steady(ctx), o.Server, "the resize to reach VERIFY_RESIZE", cloud.Server.Settled)
	if err != nil {
		return choice, err
	}
	var objection error
	if now.Status == cloud.VerifyResize && now.Flavor.Size == choice.To.Size {
		objection = o.check(ctx, before, now)
		if now, err = o.conclude(steady(ctx), objection == nil); err != nil {
			return choice, both(objection, err)
		}
	}
	choice.Status = now.Status
	return choice, o.outcome(steady(ctx), choice, now, objection)
}

// check returns a reason not to confirm, or nil.
func (o resizeOrder) check(ctx workflow.Context, before, now cloud.Server) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case before.Running && !now.Running:
		return fail(cloud.Refused, "the guest did not start at the new size")
	case o.Guest:
		return o.Tenant.onGuest(ctx, now.Name, calls.Greet, "check that the guest's worker is back", nil)
	}
	return nil
}

func (o resizeOrder) conclude(ctx workflow.Context, confirm bool) (cloud.Server, error) {
	activity, verb := any(cloudCalls.RevertResize), "revert"
	if confirm {
		activity, verb = cloudCalls.ConfirmResize, "confirm"
	}
	if err := ask(ctx, activity, verb+" the resize", o.Tenant.server(o.Server), nil); err != nil {
		return cloud.Server{}, fail(cloud.Refused, "%s; the server stays in VERIFY_RESIZE", Reason(err))
	}
	return o.Tenant.await(ctx, o.Server, "the "+verb+" to end", func(s cloud.Server) bool { return s.Settled() && s.Status != cloud.VerifyResize })
}

// outcome goes by the settled server alone: a cloud may confirm by itself, or fall back in silence.
func (o resizeOrder) outcome(ctx workflow.Context, choice Resized, now cloud.Server, objection error) error {
	name, cancelled := choice.Name, temporal.IsCanceledError(objection)
	switch size := now.Flavor.Size; {
	case now.Status == cloud.Gone:
		return fail(cloud.Refused, "server %s was deleted during its resize", name)
	case now.Status == cloud.Broken:
		return fail(cloud.Refused, "the resize left server %s in ERROR, at %v: %s; `openstack server reboot --hard %s` may bring it back",
			name, size, now.Fault, now.ID)
	case size == choice.To.Size && (objection == nil || cancelled):
		return nil
	case size == choice.To.Size:
		return fail(cloud.Refused, "%s; the cloud had already confirmed the resize of %s", Reason(objection), name)
	case size != choice.From.Size:
		return fail(cloud.Refused, "someone else resized server %s to %v meanwhile; it is left in %s", name, size, now.Status)
	case cancelled:
		return objection
	case objection != nil:
		return fail(cloud.Refused, "the resize of %s was reverted: %s", name, Reason(objection))
	}
	var why string
	if err := ask(ctx, cloudCalls.ExplainResize, "ask why the resize did not take", o.Tenant.server(o.Server), &why); err != nil {
		why = Reason(err)
	}
	return fail(cloud.Refused, "server %s was not resized to %v, and is %s at %v: %s", name, choice.To.Size, now.Status, choice.From.Size, why)
}
