package cloud

import (
	"context"
	"fmt"
)

// Provider is a compute cloud. No method waits for a change to finish, and each
// is safe to repeat, provided that the earlier call has ended. Errors are of
// type *Error, and hold no credential.
type Provider interface {
	// SignIn gets a token, and replaces the names of the image and the network, if given, by their IDs.
	SignIn(ctx context.Context, boot Boot) (SignedIn, error)
	// Flavor returns a flavor that is just as the order wants. If there is none it
	// creates one for the owner, and if it may not, it returns the order's choice among
	// the others. Where the server's size covers the order and no choice is smaller, it
	// returns that size, with no ID. With no owner it creates nothing, and instead
	// returns the wanted flavor with no ID, and with the choice as its StandIn.
	Flavor(ctx context.Context, owner Owner, order FlavorOrder) (Flavor, error)
	// Create starts a server, unless the owner has one of that name, and returns its ID.
	Create(ctx context.Context, owner Owner, request NewServer) (string, error)
	// Find returns the one server with an ID or an exact name, with its LastResize.
	Find(ctx context.Context, nameOrID string) (Server, error)
	// Server reads a server. One that does not exist has the status Gone.
	Server(ctx context.Context, id string) (Server, error)
	// Resize starts a resize. One that has started since Find returned before is someone
	// else's, and an error, unless mayBeSent says that an earlier call may have delivered it.
	Resize(ctx context.Context, before Server, to Flavor, mayBeSent bool) error
	// Confirm and Revert end a resize, unless someone has done either.
	Confirm(ctx context.Context, id string) error
	Revert(ctx context.Context, id string) error
	// Explain says why the server's last resize did not take.
	Explain(ctx context.Context, id string) (string, error)
	// Owned lists the IDs of the owner's servers.
	Owned(ctx context.Context, owner Owner) ([]string, error)
	// Delete starts to delete a server, and reports whether it is gone. It refuses one that is not the owner's.
	Delete(ctx context.Context, owner Owner, id string) (bool, error)
	// DeleteFlavors deletes the flavors that were created for the owner.
	DeleteFlavors(ctx context.Context, owner Owner) error
	// Created lists the servers and then the flavors that bear the mark of any owner.
	Created(ctx context.Context) ([]Creation, error)
}

// Creation is a server or a flavor that was created for an owner.
type Creation struct {
	Kind  Kind   `json:"kind"`
	ID    string `json:"id"`
	Name  string `json:"name"`
	Owner string `json:"run"` // the owner's ID
}

// Kind is what a Creation is.
type Kind string

// The kinds of Creation.
const (
	ServerKind Kind = "server"
	FlavorKind Kind = "flavor"
)

// Owner marks whatever one run of a trial or of a resize creates.
type Owner struct {
	ID         string `json:"id"` // unique to the run, and fit for a host name
	Experiment string `json:"experiment"`
}

// Boot is what a server starts from. Network may also be "none" or "auto".
type Boot struct {
	Image   string `json:"image,omitempty"`
	Network string `json:"network,omitempty"`
}

// Project is where some credentials act. Anywhere else, a run's servers seem to be gone.
type Project struct {
	ID      string `json:"id"`
	AuthURL string `json:"auth_url"`
	Region  string `json:"region,omitempty"`
}

func (p Project) String() string {
	text := "project " + p.ID + " at " + p.AuthURL
	if p.Region != "" {
		text += " in region " + p.Region
	}
	return text
}

// SignedIn is what a sign-in finds.
type SignedIn struct {
	Boot
	Project Project `json:"project,omitzero"`
}

// NewServer describes a server to create.
type NewServer struct {
	Name           string            `json:"name"`
	FlavorID       string            `json:"flavor_id"`
	Boot           Boot              `json:"boot"`
	KeyName        string            `json:"key_name,omitempty"`
	SecurityGroups []string          `json:"security_groups,omitempty"`
	Zone           string            `json:"zone,omitempty"`
	Metadata       map[string]string `json:"metadata,omitempty"`
	UserData       string            `json:"user_data,omitempty"`
}

// Status is a server's status, in Nova's words.
type Status string

// The statuses that drivers tell apart.
const (
	Active       Status = "ACTIVE"
	Shutoff      Status = "SHUTOFF"
	Building     Status = "BUILD"
	Resizing     Status = "RESIZE"
	VerifyResize Status = "VERIFY_RESIZE"
	Reverting    Status = "REVERT_RESIZE"
	Broken       Status = "ERROR"
	Gone         Status = "GONE"
)

// Server is a server at one moment.
type Server struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Status Status `json:"status"`
	Task   string `json:"task,omitempty"`
	// Flavor already shows the new size during a resize that may yet fail.
	Flavor  Flavor `json:"flavor"`
	Running bool   `json:"running"`
	Locked  bool   `json:"locked,omitempty"`
	Fault   string `json:"fault,omitempty"`
	// LastResize identifies the latest request for a resize.
	LastResize string `json:"last_resize,omitempty"`
}

// Settled reports whether the server will stay as it is until someone acts.
func (s Server) Settled() bool {
	return s.Task == "" && s.Status != Building && s.Status != Resizing && s.Status != Reverting
}

// Resizable returns the reason why a resize cannot start, or nil.
func (s Server) Resizable() error {
	switch {
	case s.Status == Resizing || s.Status == VerifyResize || s.Status == Reverting:
		return Errorf(Refused, "server %s is in %s: another resize is under way, and must be confirmed or reverted first", s.Name, s.Status)
	case s.Status != Active && s.Status != Shutoff:
		return Errorf(Refused, "server %s is in %s; only a server in ACTIVE or SHUTOFF can be resized", s.Name, s.Status)
	case s.Task != "":
		return Errorf(Refused, "server %s is busy with the task %s", s.Name, s.Task)
	case s.Locked:
		return Errorf(Refused, "server %s is locked", s.Name)
	}
	return nil
}

// Overtaken is the error for a server that someone else has begun to resize.
func (s Server) Overtaken() error {
	return Errorf(Refused, "someone else began to resize server %s meanwhile; that resize is left to them", s.Name)
}

// Cause sorts errors by what a caller can do about them.
type Cause string

// The causes of errors.
const (
	Refused     Cause = "Refused"     // asking again will not help
	NoRoom      Cause = "NoRoom"      // over quota, or too large for any host; deleting a server may help
	Faulted     Cause = "Faulted"     // the cloud answered with an error that may pass
	Unreachable Cause = "Unreachable" // the request was not delivered
	InDoubt     Cause = "InDoubt"     // no answer came, so the request may still take effect
)

// Error is a Provider's error.
type Error struct {
	Cause   Cause
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error.
func Errorf(cause Cause, format string, args ...any) error {
	return &Error{cause, fmt.Sprintf(format, args...)}
}
