package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/cloud/guest"
)

// Cloud holds the activities that talk to a cloud. Each is one call of a
// cloud.Provider. Credentials stay on the worker, and arguments only name them.
type Cloud struct {
	// Open returns the provider for an entry of clouds.yaml, which acts only in the project, if one is given.
	Open func(name string, project cloud.Project) cloud.Provider
	// Quiet is how long a change waits for the request of an earlier attempt to
	// show in the cloud, if that attempt died or got no answer.
	Quiet time.Duration
}

// Account is in the argument of every Cloud activity.
type Account struct {
	Cloud string      `json:"cloud,omitempty"`
	Owner cloud.Owner `json:"owner,omitzero"`
	// Project is where the run signed in. A worker with other credentials must not carry it on.
	Project cloud.Project `json:"project,omitzero"`
}

// BootRequest is the argument of SignIn.
type BootRequest struct {
	Account
	Boot cloud.Boot `json:"boot,omitzero"`
}

// FlavorRequest is the argument of FindFlavor.
type FlavorRequest struct {
	Account
	cloud.FlavorOrder
}

// CreateRequest is the argument of CreateServer.
type CreateRequest struct {
	Account
	Server cloud.NewServer `json:"server"`
	// Guest, if given, is started on a task queue with the server's name.
	Guest *cloud.Guest `json:"guest,omitempty"`
}

// ServerRequest names a server.
type ServerRequest struct {
	Account
	Server string `json:"server"`
}

// ResizeRequest is the argument of StartResize.
type ResizeRequest struct {
	Account
	Before cloud.Server `json:"before"`
	To     cloud.Flavor `json:"to"`
}

func (c *Cloud) open(a Account) cloud.Provider { return c.Open(a.Cloud, a.Project) }

// SignIn gets a token, and the IDs of the project, an image and a network.
func (c *Cloud) SignIn(ctx context.Context, r BootRequest) (cloud.SignedIn, error) {
	return try(ctx, brief, func() (cloud.SignedIn, error) { return c.open(r.Account).SignIn(ctx, r.Boot) })
}

// FindFlavor finds or creates a flavor.
func (c *Cloud) FindFlavor(ctx context.Context, r FlavorRequest) (cloud.Flavor, error) {
	return alone(ctx, c.Quiet, patient, func() (cloud.Flavor, error) { return c.open(r.Account).Flavor(ctx, r.Owner, r.FlavorOrder) })
}

// CreateServer starts a server, and returns its ID.
func (c *Cloud) CreateServer(ctx context.Context, r CreateRequest) (string, error) {
	if r.Guest != nil {
		r.Server.Metadata = map[string]string{"wattflow_task_queue": r.Server.Name}
		r.Server.UserData = guest.UserData(*r.Guest, activity.GetInfo(ctx).Namespace, r.Server.Name)
	}
	return alone(ctx, c.Quiet, patient, func() (string, error) { return c.open(r.Account).Create(ctx, r.Owner, r.Server) })
}

// FindServer finds a server by its name or ID.
func (c *Cloud) FindServer(ctx context.Context, r ServerRequest) (cloud.Server, error) {
	return try(ctx, patient, func() (cloud.Server, error) { return c.open(r.Account).Find(ctx, r.Server) })
}

// ReadServer reads a server.
func (c *Cloud) ReadServer(ctx context.Context, r ServerRequest) (cloud.Server, error) {
	return try(ctx, dogged, func() (cloud.Server, error) { return c.open(r.Account).Server(ctx, r.Server) })
}

// StartResize asks for a resize, once.
func (c *Cloud) StartResize(ctx context.Context, r ResizeRequest) error {
	return c.change(ctx, func() error { return c.open(r.Account).Resize(ctx, r.Before, r.To, mayBeSent(ctx)) })
}

// ConfirmResize confirms a resize, unless that is already decided.
func (c *Cloud) ConfirmResize(ctx context.Context, r ServerRequest) error {
	return c.change(ctx, func() error { return c.open(r.Account).Confirm(ctx, r.Server) })
}

// RevertResize reverts a resize, unless that is already decided.
func (c *Cloud) RevertResize(ctx context.Context, r ServerRequest) error {
	return c.change(ctx, func() error { return c.open(r.Account).Revert(ctx, r.Server) })
}

// ExplainResize says why a resize did not take.
func (c *Cloud) ExplainResize(ctx context.Context, r ServerRequest) (string, error) {
	return try(ctx, brief, func() (string, error) { return c.open(r.Account).Explain(ctx, r.Server) })
}

// ListServers returns the IDs of the owner's servers.
func (c *Cloud) ListServers(ctx context.Context, a Account) ([]string, error) {
	return try(ctx, dogged, func() ([]string, error) { return c.open(a).Owned(ctx, a.Owner) })
}

// DeleteServer deletes one of the owner's servers, and reports whether it is gone yet.
func (c *Cloud) DeleteServer(ctx context.Context, r ServerRequest) (bool, error) {
	return alone(ctx, c.Quiet, dogged, func() (bool, error) { return c.open(r.Account).Delete(ctx, r.Owner, r.Server) })
}

// DeleteFlavors deletes the owner's flavors.
func (c *Cloud) DeleteFlavors(ctx context.Context, a Account) error {
	return c.change(ctx, func() error { return c.open(a).DeleteFlavors(ctx, a.Owner) })
}

func (c *Cloud) change(ctx context.Context, call func() error) error {
	_, err := alone(ctx, c.Quiet, dogged, func() (struct{}, error) { return struct{}{}, call() })
	return err
}
