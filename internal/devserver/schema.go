package devserver

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/schema/sqlite"
)

// sqliteDriver is the name under which Temporal's plugin registers its driver.
const sqliteDriver = "sqlite"

// checkSchema compares a database's tables, indexes and triggers with those that this
// build would create. Temporal changes its SQLite schemas without raising their versions.
func checkSchema(database *config.SQL) error {
	found, foundErr := readSchema("file:"+database.DatabaseName, func(*sql.DB) error { return nil })
	wanted, wantedErr := readSchema(":memory:", func(db *sql.DB) error { return sqlite.SetupSchemaOnDB(statementRunner{db: db}) })
	if err := errors.Join(foundErr, wantedErr); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if found[name] != wanted[name] {
			return fmt.Errorf("its %s is not as this wattflow's Temporal defines it; use the wattflow that made the database", name)
		}
	}
	return nil
}

// readSchema returns the definition of each object in a database.
func readSchema(source string, prepare func(*sql.DB) error) (map[string]string, error) {
	db, err := sql.Open(sqliteDriver, source)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection to :memory: is a database of its own
	if err := prepare(db); err != nil {
		return nil, err
	}
	rows, err := db.Query(`SELECT type || ' ' || name, sql FROM sqlite_schema WHERE sql IS NOT NULL`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	schema := map[string]string{}
	for rows.Next() {
		var name, definition string
		if err := rows.Scan(&name, &definition); err != nil {
			return nil, err
		}
		schema[name] = strings.Join(strings.Fields(definition), " ")
	}
	return schema, rows.Err()
}

// statementRunner is as much of an AdminDB as setting up a schema uses.
type statementRunner struct {
	sqlplugin.AdminDB
	db *sql.DB
}

func (r statementRunner) Exec(statement string, args ...any) error {
	_, err := r.db.Exec(statement, args...)
	return err
}
