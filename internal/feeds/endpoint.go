package feeds

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"strings"
)

// endpoint is where a feed is fetched from, and the credentials that may go there.
//
// A spec names no variable, and the credentials go only to the address that the same environment
// gives, or else to the service's own. So a spec from someone else can send them nowhere.
type endpoint struct {
	address *url.URL // without user
	user    *url.Userinfo
	token   string
	// withheld says that there is a token, but for another address than the spec's.
	withheld bool
	// secrets holds each form in which a server might echo a credential.
	secrets []string
}

func endpointOf(f Feed, p *provider) (e endpoint, err error) {
	own := p.address
	if p.authorize != nil {
		e.token = strings.TrimSpace(os.Getenv(Variable(p.name, "TOKEN")))
	}
	if e.token != "" {
		own = cmp.Or(p.keyedAddress, own)
	}
	if own = cmp.Or(os.Getenv(Variable(p.name, "URL")), own); own != "" {
		if e.address, err = parseAddress(own); err != nil {
			return e, fmt.Errorf("%s: %w", Variable(p.name, "URL"), err)
		}
		e.user, e.address.User = e.address.User, nil
	}
	e.keepSecret(e.token)
	if password, _ := e.user.Password(); e.user != nil {
		e.keepSecret(base64.StdEncoding.EncodeToString([]byte(e.user.Username() + ":" + password)))
		e.keepSecret(cmp.Or(password, e.user.Username()))
	}
	if f.URL == "" {
		if e.address == nil {
			return e, fmt.Errorf("the feed has no address; give it a url, or set %s", Variable(p.name, "URL"))
		}
		return e, nil
	}
	named, err := parseAddress(f.URL)
	if err == nil && (e.address == nil || named.String() != e.address.String()) {
		e = endpoint{address: named, withheld: len(e.secrets) > 0, secrets: e.secrets}
	}
	return e, err
}

func (e *endpoint) keepSecret(secret string) {
	if secret != "" {
		e.secrets = append(e.secrets, secret, url.QueryEscape(secret), url.PathEscape(secret), base64.StdEncoding.EncodeToString([]byte(secret)))
	}
}

// redact takes the credentials out of a text that came from the network.
func (e endpoint) redact(text string) string {
	for _, secret := range e.secrets {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}
