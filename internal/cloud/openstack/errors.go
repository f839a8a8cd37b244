package openstack

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/wattflow/wattflow/internal/cloud"
)

// longestMessage keeps a proxy's error page out of a workflow's history.
const longestMessage = 600

// describe returns a *cloud.Error. It keeps nothing of err but its text, without the secrets.
func (s *session) describe(doing string, err error) error {
	cause, message := s.classify(err)
	secrets := []string{s.auth.Password, s.auth.ApplicationCredentialSecret, s.auth.TokenID}
	if s.provider != nil {
		secrets = append(secrets, s.provider.Token())
	}
	for _, secret := range secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	return cloud.Errorf(cause, "%s: %.*s", doing, longestMessage, strings.Join(strings.Fields(message), " "))
}

func (s *session) classify(err error) (cloud.Cause, string) {
	if known, ok := errors.AsType[*cloud.Error](err); ok {
		return known.Cause, known.Message
	}
	if renewal, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		cause, message := s.classify(renewal.ErrReauth)
		return cause, "the token expired, and could not be renewed: " + message
	}
	if response, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		_, renewed := errors.AsType[*gophercloud.ErrErrorAfterReauthentication](err)
		return s.classifyResponse(response, renewed)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return cloud.Refused, err.Error()
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return cloud.Unreachable, "the cloud cannot be reached: " + dial.Error()
	}
	if _, ok := errors.AsType[net.Error](err); ok || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled) {
		return cloud.InDoubt, "the cloud did not answer: " + err.Error()
	}
	return cloud.Refused, err.Error()
}

func (s *session) classifyResponse(response gophercloud.ErrUnexpectedResponseCode, renewed bool) (cloud.Cause, string) {
	code := response.Actual
	message := fmt.Sprintf("%s (HTTP %d)", messageOf(response.Body), code)
	keystoneRefuses := code == http.StatusUnauthorized || code == http.StatusNotFound && s.provider == nil
	switch {
	case keystoneRefuses && s.auth.TokenID != "":
		return cloud.Refused, "the token has expired or is not valid; use a password or an application credential, with which tokens can be renewed"
	case code == http.StatusUnauthorized && !renewed:
		return cloud.Refused, "the credentials were not accepted; check the user, the password and the project (HTTP 401)"
	case code == http.StatusNotAcceptable:
		return cloud.Refused, "Nova must offer microversion " + microversion + ": " + message
	case code == http.StatusForbidden && strings.Contains(strings.ToLower(message), "quota"):
		return cloud.NoRoom, "over quota: " + message
	case strings.Contains(message, "TooManyInstances"):
		return cloud.Faulted, "over quota: the project has no room left for that size (HTTP 500, TooManyInstances)"
	case code == http.StatusConflict && strings.Contains(message, "Service is unavailable"):
		return cloud.Faulted, "the server's host is down: " + message
	case code == http.StatusBadGateway || code == http.StatusGatewayTimeout:
		return cloud.InDoubt, message
	case code == http.StatusServiceUnavailable || code == http.StatusTooManyRequests:
		return cloud.Unreachable, message
	case code >= http.StatusInternalServerError || code == http.StatusUnauthorized:
		return cloud.Faulted, message
	}
	return cloud.Refused, message
}

// messageOf reads the body that OpenStack's services give with an error: {"badRequest": {"message": …}}.
func messageOf(body []byte) string {
	var faults map[string]struct{ Message string }
	if json.Unmarshal(body, &faults) == nil && len(faults) == 1 {
		for _, fault := range faults {
			return fault.Message
		}
	}
	return string(body)
}

// unless drops the error of a response with a given status code.
func unless(code int, err error) error {
	if gophercloud.ResponseCodeIs(err, code) {
		return nil
	}
	return err
}
