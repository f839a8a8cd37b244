// Package version says which build of wattflow this is.
package version

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
)

// release is set by the linker in a release build.
var release string

// Build describes the running binary.
type Build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Current returns the running binary's Build.
func Current() Build { return current() }

// current is found once, at the program's start, since its source may change later.
var current = sync.OnceValue(func() Build {
	build := Build{Version: "devel", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		if v := info.Main.Version; v != "" && v != "(devel)" {
			build.Version = v
		}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				build.Commit = setting.Value
			}
		}
	}
	// Unlike `go build`, `go run` records no commit.
	if source := sourceOfGoRun(); source != "" && build.Version == "devel" && build.Commit == "" {
		var dirty bool
		if build.Commit, dirty = checkout(source); dirty {
			build.Version += "+dirty"
		}
	}
	if release != "" {
		build.Version = release
	}
	return build
})

func (b Build) String() string {
	if b.Commit != "" {
		return fmt.Sprintf("%s (commit %.12s, %s, %s)", b.Version, b.Commit, b.Go, b.Platform)
	}
	return fmt.Sprintf("%s (%s, %s)", b.Version, b.Go, b.Platform)
}
