package devserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/server/common/config"
	plugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/wattflow/wattflow/internal/base/disk"
	"github.com/wattflow/wattflow/internal/lab"
)

const (
	retention     = 90 * 24 * time.Hour
	partialSuffix = ".partial"
)

// schemaVersions stands beside the database, since Temporal neither records nor
// checks the version of a SQLite schema.
type schemaVersions struct {
	Schema     string `json:"schema"`
	Visibility string `json:"visibility"`
}

func openDatabase(options lab.ServerOptions) (*config.SQL, error) {
	path, versionsPath := filepath.Join(options.Folder, "temporal.db"), filepath.Join(options.Folder, "schema.json")
	ours := schemaVersions{sqlite.Version, sqlite.VisibilityVersion}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		recorded, _ := json.Marshal(ours)
		if err := disk.Replace(versionsPath, options.Folder, bytes.NewReader(recorded)); err != nil {
			return nil, err
		}
		if err := createDatabase(path, options); err != nil {
			return nil, fmt.Errorf("creating %s: %w", path, err)
		}
	}
	_ = os.Remove(path + partialSuffix) // on Windows, only a later start can
	var found schemaVersions
	if recorded, err := os.ReadFile(versionsPath); err == nil && json.Unmarshal(recorded, &found) == nil && found != ours {
		return nil, fmt.Errorf("%s has Temporal's schema %s (visibility %s), and this wattflow opens %s (%s); use the wattflow that made it",
			path, found.Schema, found.Visibility, ours.Schema, ours.Visibility)
	}
	database := connection(path, "wal", "full")
	if err := checkSchema(database); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return database, addNamespace(database, options)
}

func connection(path, journal, synchronous string) *config.SQL {
	return &config.SQL{
		PluginName: plugin.PluginName,
		// The plugin puts the name into a URI as it is, where # or ? would cut it short.
		DatabaseName:      (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath(),
		ConnectAttributes: map[string]string{"mode": "rwc", "journal_mode": journal, "synchronous": synchronous, "busy_timeout": "10000"},
	}
}

// createDatabase builds the schema to the side, since one that is half made can
// neither be used nor set up again.
func createDatabase(path string, options lab.ServerOptions) error {
	partial := path + partialSuffix
	for _, stale := range []string{partial, path + "-wal", path + "-shm"} {
		if err := os.RemoveAll(stale); err != nil {
			return err
		}
	}
	if err := sqlite.SetupSchema(connection(partial, "off", "off")); err != nil {
		return err
	}
	// The plugin keeps the file open, so it is copied: Windows would not rename it.
	built, err := os.Open(partial)
	if err != nil {
		return err
	}
	return errors.Join(disk.Replace(path, options.Folder, built), built.Close())
}

func addNamespace(database *config.SQL, options lab.ServerOptions) error {
	attributes := map[string]enums.IndexedValueType{}
	for _, name := range options.SearchAttributes {
		attributes[name] = enums.INDEXED_VALUE_TYPE_KEYWORD
	}
	namespace, err := sqlite.NewNamespaceConfig(clusterName, options.Namespace, false, attributes)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	return sqlite.CreateNamespaces(database, namespace)
}
