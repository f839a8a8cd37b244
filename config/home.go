package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

func expandTilde(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

func makeHome(home string) (string, error) {
	if home == "" {
		base, err := stateBase()
		if err != nil {
			return "", fmt.Errorf("there is no usual place for the state folder (%w); set WATTFLOW_HOME", err)
		}
		home = filepath.Join(base, "wattflow")
	}
	home, err := filepath.Abs(expandTilde(home))
	if err == nil {
		err = os.MkdirAll(home, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("cannot create the state folder: %w", err)
	}
	return home, nil
}

func stateBase() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam
	case "darwin":
		return os.UserConfigDir()
	}
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return base, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}
