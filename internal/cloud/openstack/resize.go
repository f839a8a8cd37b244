package openstack

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/instanceactions"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/wattflow/wattflow/internal/cloud"
)

// lastResize is what a server's actions say of its latest resize. While Nova
// confirms one, nothing else shows that.
type lastResize struct {
	request             string
	confirmed, reverted bool
}

func (s *session) lastResize(ctx context.Context, id string) (last lastResize, err error) {
	actions, err := all(ctx, instanceactions.List(s.compute, id, nil), instanceactions.ExtractInstanceActions)
	for _, action := range actions { // newest first
		switch action.Action {
		case "confirmResize":
			last.confirmed = true
		case "revertResize":
			last.reverted = true
		case "resize", "migrate":
			last.request = action.RequestID
			return last, err
		}
	}
	return last, unless(http.StatusNotFound, err)
}

// inspect reads the actions last, so that they cover whatever the status shows.
func (s *session) inspect(ctx context.Context, id string) (cloud.Server, error) {
	n, err := s.read(ctx, id)
	if err != nil {
		return cloud.Server{}, err
	}
	server := n.server()
	last, err := s.lastResize(ctx, id)
	server.LastResize = last.request
	return server, err
}

func (c *client) Resize(ctx context.Context, before cloud.Server, to cloud.Flavor, mayBeSent bool) error {
	sent := false
	err := do(ctx, c, "resizing server "+before.Name, func(s *session) error {
		now, err := s.inspect(ctx, before.ID)
		if err != nil || now.LastResize != before.LastResize && mayBeSent {
			return err
		}
		if now.LastResize != before.LastResize {
			return before.Overtaken()
		}
		if err := now.Resizable(); err != nil {
			return err
		}
		sent = true
		return s.resize(ctx, before, to, mayBeSent)
	})
	if failure, ok := errors.AsType[*cloud.Error](err); ok && failure.Cause == cloud.InDoubt && !sent {
		failure.Cause = cloud.Unreachable // only a read went unanswered
	}
	return err
}

// resize sends the request. Of two at once, Nova refuses one with 409 or 500.
func (s *session) resize(ctx context.Context, before cloud.Server, to cloud.Flavor, mayBeSent bool) error {
	refusal := servers.Resize(ctx, s.compute, before.ID, servers.ResizeOpts{FlavorRef: to.ID}).Err
	response, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](refusal)
	if !ok || response.Actual != http.StatusConflict && response.Actual != http.StatusInternalServerError {
		return refusal
	}
	switch last, err := s.lastResize(ctx, before.ID); {
	case err != nil && response.Actual == http.StatusInternalServerError:
		_, message := s.classify(refusal)
		return cloud.Errorf(cloud.InDoubt, "%s", message)
	case err != nil || last.request == before.LastResize:
		return refusal
	case mayBeSent || last.request == response.ResponseHeader.Get("X-Openstack-Request-Id"):
		return nil
	}
	return before.Overtaken()
}

func (c *client) Confirm(ctx context.Context, id string) error {
	return do(ctx, c, "confirming the resize", func(s *session) error { return s.conclude(ctx, id, servers.ConfirmResize) })
}

func (c *client) Revert(ctx context.Context, id string) error {
	return do(ctx, c, "reverting the resize", func(s *session) error { return s.conclude(ctx, id, servers.RevertResize) })
}

// conclude sends a confirm or a revert only if neither is under way, since two at once break the server.
func (s *session) conclude(ctx context.Context, id string, send func(context.Context, *gophercloud.ServiceClient, string) servers.ActionResult) error {
	if pending, err := s.pending(ctx, id); err != nil || !pending {
		return err
	}
	refusal := send(ctx, s.compute, id).Err
	if refusal == nil {
		return nil
	}
	if pending, err := s.pending(ctx, id); err == nil && !pending {
		return nil
	}
	return refusal
}

func (s *session) pending(ctx context.Context, id string) (bool, error) {
	n, err := s.read(ctx, id)
	if err != nil || n.Status != cloud.VerifyResize || n.Task != "" {
		return false, err
	}
	last, err := s.lastResize(ctx, id)
	return !last.confirmed && !last.reverted, err
}

// eventCauses stands in for an event's details, which only an administrator sees.
var eventCauses = map[string]string{
	"cold_migrate":             "no host has room for the new size (Nova's scheduler found no valid host)",
	"conductor_migrate_server": "no host has room for the new size (Nova's scheduler found no valid host)",
	"compute_prep_resize":      "the chosen host refused the new size",
	"compute_resize_instance":  "the hypervisor refused to move the server, as it does when a disk would shrink",
	"compute_finish_resize":    "the hypervisor failed to start the server at the new size",
}

type event struct{ Event, Result, Details string }

func (c *client) Explain(ctx context.Context, id string) (string, error) {
	return call(ctx, c, "reading the server's actions", func(s *session) (string, error) {
		last, err := s.lastResize(ctx, id)
		if err != nil {
			return "", err
		}
		if last.reverted {
			return "it was reverted", nil
		}
		events, err := s.events(ctx, id, last.request)
		i := slices.IndexFunc(events, func(e event) bool { return e.Result == "Error" && eventCauses[e.Event] != "" })
		switch {
		case err != nil:
			return "", err
		case i < 0:
			// Nova records the failure just after it restores the status.
			return "", cloud.Errorf(cloud.Faulted, "Nova gives no reason for request %s", last.request)
		case events[i].Details != "":
			return eventCauses[events[i].Event] + ": " + events[i].Details, nil
		}
		return eventCauses[events[i].Event], nil
	})
}

func (s *session) events(ctx context.Context, id, request string) ([]event, error) {
	detailed := *s.compute
	detailed.Microversion = detailsMicroversion
	result := instanceactions.Get(ctx, &detailed, id, request)
	if gophercloud.ResponseCodeIs(result.Err, http.StatusNotAcceptable) {
		result = instanceactions.Get(ctx, s.compute, id, request)
	}
	var action struct{ Events []event }
	err := result.ExtractInto(&action)
	return action.Events, err
}
