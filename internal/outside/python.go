package outside

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wattflow/wattflow/python"
)

// lendPackage copies the Python package beside a program's folder, so that a policy can import it
// on any worker, in the version that speaks this build's protocol. It returns Python's variables.
func lendPackage(folder string) ([]string, error) {
	source, err := fs.Sub(python.Source, "src")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(filepath.Dir(folder), "python") // a child.TempFolder's parent is removed with it
	if err := os.CopyFS(path, source); err != nil {
		return nil, err
	}
	if others := os.Getenv("PYTHONPATH"); others != "" {
		path = others + string(filepath.ListSeparator) + path // the user's own modules come first
	}
	// A fixed hash seed keeps the order of Python's sets the same from run to run. WATTFLOW_POLICY
	// tells the package to keep standard output for the answers.
	return []string{"PYTHONPATH=" + path, "PYTHONUNBUFFERED=1", "PYTHONHASHSEED=0", "PYTHONUTF8=1", "WATTFLOW_POLICY=1"}, nil
}
