package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/wattflow/wattflow/internal/base/param"
)

// Settings say where and how experiments run. None of them changes a result.
type Settings struct {
	Home          string `mapstructure:"home"`
	Store         string `mapstructure:"store"`
	Threads       int    `mapstructure:"threads"`
	AllowCommands bool   `mapstructure:"allow-commands"`

	SolverTimeout time.Duration `mapstructure:"solver-timeout"`

	Port   int `mapstructure:"port"`
	UIPort int `mapstructure:"ui-port"`

	Address       string `mapstructure:"address"`
	Namespace     string `mapstructure:"namespace"`
	TaskQueue     string `mapstructure:"task-queue"`
	UIURL         string `mapstructure:"ui-url"`
	TLS           bool   `mapstructure:"tls"`
	TLSCA         string `mapstructure:"tls-ca"`
	TLSCert       string `mapstructure:"tls-cert"`
	TLSKey        string `mapstructure:"tls-key"`
	TLSServerName string `mapstructure:"tls-server-name"`
	APIKey        string `mapstructure:"api-key"`

	Listen   string `mapstructure:"listen"`
	LogLevel string `mapstructure:"log-level"`
}

func allFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	flags.String("home", "", "the state `folder` (default: the platform's usual place)")
	flags.String("store", "", "the store: a `folder` or an s3:// URL (default: store in the state folder)")
	flags.Int("threads", 0, "the most threads to compute on (default: all cores)")
	flags.Bool("allow-commands", false, "run the programs that a spec names")
	flags.Duration("solver-timeout", 30*time.Minute, "how long a solver may take over one problem before the run fails")
	flags.Int("port", 7233, "the embedded server's port; if it is busy or 0, a free one")
	flags.Int("ui-port", 8233, "the embedded Web UI's port; if it is busy or 0, a free one")
	flags.String("address", "", "a Temporal server's `host:port`, in place of the embedded one")
	flags.String("namespace", "default", "the namespace on that server")
	flags.String("task-queue", "wattflow", "the task queue that workers poll")
	flags.String("ui-url", "", "that server's Web UI, for links")
	flags.Bool("tls", false, "use TLS (default: on with any other TLS setting or an API key)")
	flags.String("tls-ca", "", "a PEM `file` of the authorities to trust (default: the system's)")
	flags.String("tls-cert", "", "a PEM `file` with the client's certificate")
	flags.String("tls-key", "", "a PEM `file` with that certificate's key")
	flags.String("tls-server-name", "", "the `name` in the server's certificate, if it is not the address's")
	flags.String("api-key", "", "an API `key`; WATTFLOW_API_KEY keeps it out of process listings")
	flags.String("listen", "", "the `host:port` of /healthz and /metrics (default: none)")
	flags.String("log-level", "info", "debug, info, warn or error")
	return flags
}

// AddFlags adds the flags of all settings but those named to a command's.
func AddFlags(flags *pflag.FlagSet, except ...string) {
	allFlags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(except, flag.Name) {
			flags.AddFlag(flag)
		}
	})
}

// AddFlag adds the flag of one setting to a command's.
func AddFlag(flags *pflag.FlagSet, name string) { flags.AddFlag(allFlags().Lookup(name)) }

// LoadSettings takes each setting from its flag, else from its WATTFLOW_ variable,
// else from config.yaml in the state folder. It creates that folder if need be.
func LoadSettings(flags *pflag.FlagSet) (Settings, error) {
	v := viper.New()
	v.SetEnvPrefix("WATTFLOW")
	v.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	v.AutomaticEnv()
	var known []string
	allFlags().VisitAll(func(flag *pflag.Flag) {
		known = append(known, flag.Name)
		_ = v.BindPFlag(flag.Name, cmp.Or(flags.Lookup(flag.Name), flag)) // it fails only for a nil flag
	})
	home, err := makeHome(v.GetString("home"))
	if err != nil {
		return Settings{}, err
	}
	path := filepath.Join(home, "config.yaml")
	if err := mergeFile(v, path, known); err != nil {
		return Settings{}, err
	}
	var s Settings
	if err := v.Unmarshal(&s); err != nil {
		return s, fmt.Errorf("a WATTFLOW_ variable or a setting in %s is wrong: %w", path, errors.Unwrap(err))
	}
	s.Home = home
	for key, path := range map[string]*string{"store": &s.Store, "tls-ca": &s.TLSCA, "tls-cert": &s.TLSCert, "tls-key": &s.TLSKey} {
		given := flags.Changed(key) || os.Getenv("WATTFLOW_"+strings.ToUpper(strings.ReplaceAll(key, "-", "_"))) != ""
		// A path in the file must not move with the working folder.
		if *path = expandTilde(*path); !given && *path != "" && !filepath.IsAbs(*path) && !strings.Contains(*path, "://") {
			*path = filepath.Join(home, *path)
		}
	}
	s.Store = cmp.Or(s.Store, filepath.Join(home, "store"))
	s.Threads = cmp.Or(s.Threads, runtime.GOMAXPROCS(0))
	if !v.IsSet("tls") {
		s.TLS = s.TLSCA+s.TLSCert+s.TLSServerName+s.APIKey != ""
	}
	return s, s.check()
}

// mergeFile parses the file itself, since viper knows no lines and ignores unknown keys.
func mergeFile(v *viper.Viper, path string, known []string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	root, err := param.Parse(path, data)
	if err != nil {
		return err
	}
	var problems param.Problems
	if root.Kind != param.Map && root.Kind != param.Null {
		problems.Add(root.Pos, "", "expected a map of settings, such as threads: 4")
	}
	values := map[string]any{}
	for _, field := range root.Fields {
		key := strings.ReplaceAll(field.Key, "_", "-")
		if !slices.Contains(known, key) {
			problems.Add(field.Pos, "", "unknown setting %q; %s", field.Key, param.Suggest(key, known))
		} else if field.Value.Kind != param.Null {
			values[key] = field.Value.String()
		}
	}
	return errors.Join(problems.Err(), v.MergeConfigMap(values))
}

func (s Settings) check() error {
	var problems []error
	if s.Threads < 1 {
		problems = append(problems, fmt.Errorf("threads must be at least 1, found %d", s.Threads))
	}
	if s.SolverTimeout <= 0 {
		problems = append(problems, fmt.Errorf("solver-timeout must be above 0, found %s", s.SolverTimeout))
	}
	if min(s.Port, s.UIPort) < 0 || max(s.Port, s.UIPort) > 65535 {
		problems = append(problems, errors.New("port and ui-port must be between 0 and 65535"))
	}
	if (s.TLSCert == "") != (s.TLSKey == "") {
		problems = append(problems, errors.New("tls-cert and tls-key must be given together"))
	}
	if !slices.Contains([]string{"debug", "info", "warn", "error"}, s.LogLevel) {
		problems = append(problems, fmt.Errorf("log-level must be debug, info, warn or error, found %q", s.LogLevel))
	}
	return errors.Join(problems...)
}
