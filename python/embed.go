// Package python holds the source of the Python package, which a worker lends to the
// programs that it runs.
package python

import "embed"

// Source has the package under src/wattflow.
//
//go:embed src/wattflow/*.py
var Source embed.FS
