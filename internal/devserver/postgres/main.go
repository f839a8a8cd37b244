// Command postgres runs the Temporal server on a PostgreSQL on loopback, set up as
// docker-compose.yml sets it up. It stands in for a cluster in tests, where there is
// no Docker engine. Its argument is PostgreSQL's port.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	sqltool "go.temporal.io/server/tools/sql"

	"github.com/wattflow/wattflow/internal/devserver"
	"github.com/wattflow/wattflow/internal/lab"
)

const user = "temporal"

func main() {
	history, historyErr := setUp(os.Args[1], "temporal")
	visibility, visibilityErr := setUp(os.Args[1], "visibility")
	if err := errors.Join(historyErr, visibilityErr); err != nil {
		log.Fatal(err)
	}
	server, err := devserver.StartOn(history, visibility, lab.ServerOptions{Log: os.Stderr})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("Temporal:", server.Endpoint().Address)
	select {}
}

func setUp(port, name string) (*config.SQL, error) {
	connect := []string{"sql", "--plugin", postgresql.PluginName, "--ep", "127.0.0.1", "-p", port, "-u", user, "--db", name}
	for _, step := range [][]string{{"create"}, {"setup-schema", "-v", "0.0"}, {"update-schema", "--schema-name", "postgresql/v12/" + name}} {
		if err := sqltool.RunTool(append(connect, step...)); err != nil {
			return nil, err
		}
	}
	return &config.SQL{
		PluginName: postgresql.PluginName, DatabaseName: name, User: user,
		ConnectAddr: "127.0.0.1:" + port, ConnectProtocol: "tcp", MaxConns: 8, MaxIdleConns: 8,
	}, nil
}
