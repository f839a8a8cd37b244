// Package openstack is the cloud.Provider for Nova, through gophercloud.
//
// Nova's status codes do not tell "already done" from "refused", so every
// change here reads the server first, and again after an error.
package openstack

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/wattflow/wattflow/internal/cloud"
)

const (
	// microversion (Rocky) is the first to list flavors with their properties.
	microversion = "2.61"
	// detailsMicroversion (Ussuri) is the first to say why an event failed.
	detailsMicroversion = "2.84"
	// requestTimeout also bounds gophercloud's discovery of versions, which takes no context.
	requestTimeout = 30 * time.Second
	// prefix starts the tags of our servers and the IDs of our flavors.
	prefix = "wattflow-"
)

// Clouds keeps a sign-in for each entry of clouds.yaml. The zero value is ready to use.
type Clouds struct{ entries sync.Map }

// Open returns the client for an entry of clouds.yaml or, if name is empty, for
// OS_CLOUD or the other OS_* variables. It connects when it is first used.
// Given a project, it acts in no other.
func (c *Clouds) Open(name string, project cloud.Project) cloud.Provider {
	known, _ := c.entries.LoadOrStore(name, &entry{name: name})
	return &client{known.(*entry), project}
}

type entry struct {
	name    string
	mutex   sync.Mutex
	current *session
}

type client struct {
	*entry
	project cloud.Project
}

func (c *client) mayUse(s *session) bool {
	return c.project == cloud.Project{} || c.project == s.project
}

// session is a sign-in. It renews its token when Nova refuses that.
type session struct {
	credentials
	project  cloud.Project
	provider *gophercloud.ProviderClient
	compute  *gophercloud.ServiceClient
}

// call runs f in the current session, and turns its error into a *cloud.Error about what it was doing.
func call[T any](ctx context.Context, c *client, doing string, f func(*session) (T, error)) (result T, err error) {
	c.mutex.Lock()
	s := c.current
	c.mutex.Unlock()
	if s == nil || !c.mayUse(s) {
		credentials, err := readCredentials(c.name)
		if err != nil {
			// Work that has begun must wait for a worker with credentials, not be abandoned.
			return result, cloud.Errorf(cloud.Unreachable, "%s: %v", doing, err)
		}
		if s, err = c.connect(ctx, credentials); err != nil {
			return result, err
		}
		if !c.mayUse(s) {
			return result, cloud.Errorf(cloud.Unreachable, "%s: this run began in %v, but the worker's credentials are for %v; give it those of the first", doing, c.project, s.project)
		}
	}
	if result, err = f(s); err != nil {
		return result, s.describe(doing, err)
	}
	return result, nil
}

func do(ctx context.Context, c *client, doing string, f func(*session) error) error {
	_, err := call(ctx, c, doing, func(s *session) (struct{}, error) { return struct{}{}, f(s) })
	return err
}

func (c *client) connect(ctx context.Context, credentials credentials) (s *session, err error) {
	s = &session{credentials: credentials}
	s.provider, err = config.NewProviderClient(ctx, s.auth, config.WithHTTPClient(http.Client{Timeout: requestTimeout}), config.WithTLSConfig(s.tls))
	if err != nil {
		return nil, s.describe("signing in to OpenStack", err)
	}
	if s.compute, err = openstack.NewComputeV2(s.provider, s.endpoint); err != nil {
		return nil, s.describe("finding Nova", err)
	}
	if s.project, err = s.readProject(); err != nil {
		return nil, s.describe("signing in to OpenStack", err)
	}
	s.compute.Microversion = microversion
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.current = s
	return s, nil
}

// SignIn reads the credentials again, so that a worker sees edits without a restart.
func (c *client) SignIn(ctx context.Context, boot cloud.Boot) (in cloud.SignedIn, err error) {
	credentials, err := readCredentials(c.name)
	if err != nil {
		return in, err
	}
	s, err := c.connect(ctx, credentials)
	if err != nil {
		return in, err
	}
	if boot.Image != "" {
		if boot.Image, err = s.imageID(ctx, boot.Image); err != nil {
			return in, s.describe("finding the image", err)
		}
	}
	if boot.Network != "" && !isNetworkKeyword(boot.Network) {
		if boot.Network, err = s.networkID(ctx, boot.Network); err != nil {
			return in, s.describe("finding the network", err)
		}
	}
	return cloud.SignedIn{Boot: boot, Project: s.project}, nil
}

func (s *session) readProject() (cloud.Project, error) {
	// The base is the same with or without /v3.
	address, err := url.Parse(s.provider.IdentityBase)
	if err != nil {
		return cloud.Project{}, err
	}
	address.User = nil
	if token, ok := s.provider.GetAuthResult().(interface {
		ExtractProject() (*tokens.Project, error)
	}); ok {
		if project, err := token.ExtractProject(); err == nil && project != nil {
			return cloud.Project{ID: project.ID, AuthURL: address.String(), Region: s.endpoint.Region}, nil
		}
	}
	return cloud.Project{}, cloud.Errorf(cloud.Refused, "the credentials name no project")
}
