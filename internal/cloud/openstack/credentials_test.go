package openstack_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/cloud/openstack"
	"github.com/wattflow/wattflow/internal/cloud/openstack/openstacktest"
)

// signIn signs in with some variables, each as NAME=value.
func signIn(t *testing.T, c *openstacktest.Cloud, name string, variables ...string) (cloud.Provider, error) {
	c.Use()
	for _, variable := range variables {
		key, value, _ := strings.Cut(variable, "=")
		t.Setenv("OS_"+key, value)
	}
	provider := new(openstack.Clouds).Open(name, cloud.Project{})
	_, err := provider.SignIn(t.Context(), cloud.Boot{})
	return provider, err
}

func write(t *testing.T, path, text string) string {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCredentialsAsUsersKeepThem(t *testing.T) {
	openstacktest.Each(t, func(t *testing.T, c *openstacktest.Cloud) {
		entry := "\ufeffclouds:\r\n  lab:\r\n    auth: {auth_url: " + c.AuthURL + ", username: member, project_name: " + c.Project + "}\r\n"
		bare, withSecure := write(t, filepath.Join(t.TempDir(), "clouds.yaml"), entry), write(t, filepath.Join(t.TempDir(), "clouds.yaml"), entry)
		write(t, filepath.Join(filepath.Dir(withSecure), "secure.yaml"), "clouds: {lab: {auth: {password: "+c.Password+"}}}")
		for name, variables := range map[string][]string{
			"OS_CLOUD":                   {"CLOUD=member"},
			"secure.yaml":                {"CLOUD=lab", "CLIENT_CONFIG_FILE=" + withSecure},
			"the password in a variable": {"CLOUD=lab", "CLIENT_CONFIG_FILE=" + bare, "PASSWORD=" + c.Password},
			"an openrc file": {
				"AUTH_URL=" + c.AuthURL, "USERNAME=member", "PASSWORD=" + c.Password, "PROJECT_NAME=" + c.Project, "INTERFACE=public",
				"USER_DOMAIN_NAME=Default", "PROJECT_DOMAIN_ID=default", "PROJECT_DOMAIN_NAME=Default",
			},
		} {
			if _, err := signIn(t, c, "", variables...); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		_, err := signIn(t, c, "lab", "CLIENT_CONFIG_FILE="+bare, "PASSWORD=mistyped")
		wantError(t, err, cloud.Refused, "credentials were not accepted")
	})
}

func TestUnusableCredentials(t *testing.T) {
	c := openstacktest.Fake(t)
	_, err := signIn(t, c, "")
	wantError(t, err, cloud.Refused, "no OpenStack credentials")
	_, err = signIn(t, c, "absent")
	wantError(t, err, cloud.Refused, `"absent" not found`)
	for text, want := range map[string]string{
		"clouds: {lab: {region_name: one}}":           "no auth section",
		"clouds: {lab: {auth: {username: me}}}":       "no auth_url",
		"clouds: {lab: {auth: hunter2}}":              "cannot unmarshal",
		"clouds: {lab: {auth: {password: *hunter2}}}": "unknown",
	} {
		provider, err := signIn(t, c, "lab", "CLIENT_CONFIG_FILE="+write(t, filepath.Join(t.TempDir(), "clouds.yaml"), text))
		if wantError(t, err, cloud.Refused, want); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error repeats a value: %v", err)
		}
		_, err = provider.Owned(t.Context(), owner)
		wantError(t, err, cloud.Unreachable, want)
	}
}

func TestExpiredToken(t *testing.T) {
	openstacktest.Each(t, func(t *testing.T, c *openstacktest.Cloud) {
		withPassword := as(t, c, "member")
		withPassword.flavor(1, 1, 10)
		token := []string{"AUTH_URL=" + c.AuthURL, "TOKEN=" + c.Tokens()[0], "PROJECT_NAME=" + c.Project, "USER_DOMAIN_NAME=Default"}
		withToken, err := signIn(t, c, "", token...)
		withPassword.must(err)
		c.ExpireTokens()
		issued := len(c.Tokens())
		if withPassword.flavor(1, 1, 10); len(c.Tokens()) != issued+1 {
			t.Error("the token was not renewed")
		}
		_, err = withToken.Owned(t.Context(), owner)
		wantError(t, err, cloud.Refused, "the token has expired")
		_, err = signIn(t, c, "", token...)
		wantError(t, err, cloud.Refused, "the token has expired")
	})
}

func TestARunStaysInItsProject(t *testing.T) {
	c, elsewhere, clouds := openstacktest.Fake(t).Use(), openstacktest.Fake(t), new(openstack.Clouds)
	for key, value := range map[string]string{"AUTH_URL": c.AuthURL, "USERNAME": "member", "PASSWORD": c.Password, "PROJECT_NAME": c.Project} {
		t.Setenv("OS_"+key, value)
	}
	signInAnew := func(t *testing.T) cloud.Project {
		in, err := clouds.Open("", cloud.Project{}).SignIn(t.Context(), cloud.Boot{})
		if err != nil {
			t.Fatal(err)
		}
		return in.Project
	}
	run, id := clouds.Open("", signInAnew(t)), c.AddServer("db", "small")
	for key, value := range map[string]string{"PROJECT_NAME": "other", "AUTH_URL": elsewhere.AuthURL} {
		t.Run(key, func(t *testing.T) {
			t.Setenv("OS_"+key, value)
			other := signInAnew(t)
			_, err := run.Owned(t.Context(), owner)
			wantError(t, err, cloud.Unreachable, "this run began in project demo at "+strings.TrimSuffix(c.AuthURL, "v3"))
			_, err = run.Delete(t.Context(), owner, id)
			wantError(t, err, cloud.Unreachable, "credentials are for "+other.String())
		})
	}
	t.Setenv("OS_AUTH_URL", c.AuthURL+"/")
	if server, err := run.Server(t.Context(), id); err != nil || server.Status != cloud.Active {
		t.Errorf("with the first credentials again, got %+v, %v", server, err)
	}
}
