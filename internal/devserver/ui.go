package devserver

import (
	"crypto/subtle"
	"io/fs"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/csrf"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"

	"github.com/wattflow/wattflow/internal/lab"
)

// serveUI mounts the Web UI's own routes on our listener. Its ready-made server
// cannot check the Host header, and exits the process when its port is busy.
func serveUI(listener net.Listener, temporalAddress string, options lab.ServerOptions) (*http.Server, error) {
	log.SetOutput(options.Log) // the Web UI reports every use of its certificate there
	port := listener.Addr().(*net.TCPAddr).Port
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		TemporalGRPCAddress: temporalAddress, DefaultNamespace: options.Namespace, Host: loopback, Port: port,
		EnableUI: true, HideLogs: true, DisableNewsFetch: true, NotifyOnNewVersion: false, BatchActionsDisabled: true,
		TLS:  config.TLS{CaFile: options.KeyFile, CertFile: options.KeyFile, KeyFile: options.KeyFile, EnableHostVerification: true},
		CORS: config.CORS{CookieInsecure: true},
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err == nil {
		assets, err = fs.Sub(assets, "local")
	}
	if err != nil {
		return nil, err
	}
	router := echo.New()
	// Browsers share a host's cookies between its ports, so each server names its own.
	router.Pre(refuseForeignHosts, requireToken(options.UIToken, "wattflow-token-"+strconv.Itoa(port)))
	router.Use(middleware.Recover(), middleware.Secure(),
		csrf.EnsureTokenCookie(false), middleware.CSRFWithConfig(csrf.MiddlewareConfig(settings, false)))
	if err := route.SetAPIRoutes(router, settings, nil); err != nil {
		return nil, err
	}
	if err := route.SetUIRoutes(router, "", assets, settings); err != nil {
		return nil, err
	}
	route.SetHealthRoute(router)
	route.SetRenderRoute(router, "/")
	server := &http.Server{Handler: router, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends when Stop closes it
	return server, nil
}

// requireToken lets in a request that has the token in its address, as the printed
// links do, and from then on the same browser, by a cookie.
func requireToken(token, cookieName string) echo.MiddlewareFunc {
	matches := func(given string) bool {
		return given != "" && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
	}
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			c.Response().Header().Set(echo.HeaderReferrerPolicy, "same-origin")
			if matches(c.QueryParam(lab.TokenParameter)) {
				c.SetCookie(&http.Cookie{Name: cookieName, Value: token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
			} else if cookie, err := c.Cookie(cookieName); err != nil || !matches(cookie.Value) {
				return c.String(http.StatusUnauthorized, "This Web UI needs its token, which changes when its server starts. Open the link that `starter serve` prints.\n")
			}
			return next(c)
		}
	}
}

// refuseForeignHosts keeps a web page from reaching the server by pointing a name of
// its own at 127.0.0.1. Any port is accepted, so that an SSH tunnel works.
func refuseForeignHosts(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		host := c.Request().Host
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
		if !slices.Contains([]string{loopback, "localhost", "::1", "[::1]"}, strings.ToLower(host)) {
			return c.String(http.StatusForbidden, "this Web UI answers only as localhost or 127.0.0.1\n")
		}
		return next(c)
	}
}
