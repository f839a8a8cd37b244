package devserver

import (
	"io/fs"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/csrf"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
)

// serveUI mounts the Web UI's own routes on our listener. Its ready-made server
// cannot check the Host header, and exits the process when its port is busy.
func serveUI(listener net.Listener, temporalAddress, namespace string) (*http.Server, error) {
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		TemporalGRPCAddress: temporalAddress, DefaultNamespace: namespace, Host: loopback, Port: listener.Addr().(*net.TCPAddr).Port,
		EnableUI: true, HideLogs: true, DisableNewsFetch: true, NotifyOnNewVersion: false,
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
	router.Pre(refuseForeignHosts)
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

// refuseForeignHosts keeps a web page from reaching the server, which has no
// authentication, by pointing a name of its own at 127.0.0.1. Any port is
// accepted, so that an SSH tunnel works.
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
