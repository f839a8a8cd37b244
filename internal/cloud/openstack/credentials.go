package openstack

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"os"
	"regexp"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"go.yaml.in/yaml/v3"

	"github.com/wattflow/wattflow/internal/cloud"
)

type credentials struct {
	auth     gophercloud.AuthOptions
	endpoint gophercloud.EndpointOpts
	tls      *tls.Config
}

// quotedValue matches the values that the YAML parser repeats in its errors.
var quotedValue = regexp.MustCompile("`[^`]*`|anchor '[^']*'")

// readCredentials reads an entry of clouds.yaml, or else the OS_* variables.
func readCredentials(name string) (c credentials, err error) {
	options, err := sources(cmp.Or(name, os.Getenv("OS_CLOUD")))
	if err != nil {
		return c, err
	}
	if c.auth, c.endpoint, c.tls, err = parse(options); err != nil {
		return c, cloud.Errorf(cloud.Refused, "reading the worker's OpenStack credentials: %s", quotedValue.ReplaceAllString(err.Error(), "a value"))
	}
	if c.auth.IdentityEndpoint == "" {
		return c, cloud.Errorf(cloud.Refused, "the worker's OpenStack credentials have no auth_url")
	}
	c.complete()
	return c, nil
}

// parse guards against the parser's nil pointer on an entry with no auth section.
func parse(options []clouds.ParseOption) (auth gophercloud.AuthOptions, endpoint gophercloud.EndpointOpts, config *tls.Config, err error) {
	defer func() {
		if recover() != nil {
			err = cloud.Errorf(cloud.Refused, "the entry of clouds.yaml has no auth section")
		}
	}()
	return clouds.Parse(options...)
}

// EnvironmentNamesACloud reports whether a client with no name has credentials to read.
func EnvironmentNamesACloud() bool {
	return os.Getenv("OS_CLOUD") != "" || os.Getenv("OS_AUTH_URL") != ""
}

func sources(name string) ([]clouds.ParseOption, error) {
	if name == "" {
		return fromEnvironment()
	}
	options := []clouds.ParseOption{clouds.WithCloudName(name)}
	if path := os.Getenv("OS_CLIENT_CONFIG_FILE"); path != "" {
		// Only an explicit location makes the parser look for secure.yaml beside it.
		options = append(options, clouds.WithLocations(path))
	}
	if path := os.Getenv("OS_CLIENT_SECURE_FILE"); path != "" {
		options = append(options, clouds.WithSecureLocations(path))
	}
	return options, nil
}

// fromEnvironment turns the variables into an entry of clouds.yaml. Gophercloud's
// own reader of them does not know the two domains that every openrc file sets.
func fromEnvironment() ([]clouds.ParseOption, error) {
	if os.Getenv("OS_AUTH_URL") == "" {
		return nil, cloud.Errorf(cloud.Refused, "the worker has no OpenStack credentials: name an entry of its clouds.yaml, or set OS_CLOUD, or source an openrc file")
	}
	auth := map[string]string{}
	for _, key := range strings.Fields(`auth_url token username user_id password project_name project_id trust_id
		domain_name domain_id user_domain_name user_domain_id project_domain_name project_domain_id
		application_credential_id application_credential_name application_credential_secret`) {
		auth[key] = cmp.Or(os.Getenv("OS_"+strings.ToUpper(key)), os.Getenv("OS_"+strings.ToUpper(strings.Replace(key, "project", "tenant", 1))))
	}
	entry := map[string]any{"auth": auth, "interface": os.Getenv("OS_ENDPOINT_TYPE")}
	document, err := yaml.Marshal(map[string]any{"clouds": map[string]any{"environment": entry}})
	return []clouds.ParseOption{clouds.WithCloudName("environment"), clouds.WithCloudsYAML(bytes.NewReader(document))}, err
}

// complete accepts what OpenStack's own client does, where gophercloud is stricter.
func (c *credentials) complete() {
	a := &c.auth
	if a.TokenID == "" && a.ApplicationCredentialSecret == "" {
		a.Password = cmp.Or(a.Password, os.Getenv("OS_PASSWORD"))
	}
	switch {
	case a.ApplicationCredentialSecret != "":
		a.TokenID, a.Password, a.TenantID, a.TenantName, a.Scope = "", "", "", "", nil
	case a.Password != "":
		a.TokenID = ""
	case a.TokenID != "":
		a.Username, a.UserID = "", ""
	}
	if a.UserID != "" {
		a.Username = ""
	}
	if a.DomainID, a.DomainName = oneDomain(a.DomainID, a.DomainName); a.Username == "" {
		a.DomainID, a.DomainName = "", ""
	}
	if scope := a.Scope; scope != nil && scope.ProjectName != "" {
		scope.DomainID, scope.DomainName = oneDomain(scope.DomainID, scope.DomainName)
	}
	// Gophercloud leaves this off, and a trial outlives its first token.
	a.AllowReauth = a.TokenID == ""
}

func oneDomain(id, name string) (string, string) {
	if id == "" && name != "" {
		return "", name
	}
	return cmp.Or(id, "default"), ""
}
