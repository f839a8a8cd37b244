package steer

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/studies/cluster"
	"github.com/wattflow/wattflow/internal/study"
)

// Flags are those of `starter steer run` that say what a controller does.
type Flags struct {
	Act    bool          `json:"act"`
	Every  time.Duration `json:"every"`
	Policy string        `json:"policy"`
	Sets   []string      `json:"sets,omitempty"`
}

// Order is what a controller was last told to do. An edit of the spec's file changes nothing
// until it is given again.
type Order struct {
	// ID names the controller's workflow, and its claim on the cluster.
	ID   string `json:"id"`
	Name string `json:"name"`
	Flags
	SlurmConf string `json:"slurm_conf,omitempty"`

	// Text is the spec as it was written, and Folders are where its paths are sought.
	Source  string       `json:"source"`
	Text    string       `json:"text"`
	Folders []string     `json:"folders"`
	Feeds   []feeds.Feed `json:"feeds,omitempty"`
	// Resolved has every default filled in, and names the files in Patterns.
	Resolved string   `json:"resolved"`
	Patterns []string `json:"patterns,omitempty"`
}

var registry = study.Registry{cluster.Study}

const shortestCycle, longestCycle = time.Second, 24 * time.Hour

// NewOrder reads and checks a spec of one of the studies. It calls neither Slurm nor a feed.
func NewOrder(path string, flags Flags, studies study.Registry) (o Order, err error) {
	if flags.Every < shortestCycle || flags.Every > longestCycle {
		return o, fmt.Errorf("--every must be from 1s to 24h, and is %s", flags.Every)
	}
	o = Order{Flags: flags}
	spec, err := config.Load(path, flags.Sets, studies, feeds.Find(&o.Feeds))
	switch {
	case err != nil:
		return o, err
	case spec.Study != cluster.Study:
		return o, fmt.Errorf("%s is a spec of the %s study, and steering takes one of the cluster study", path, spec.Study.Name)
	case spec.Points() > 1:
		return o, fmt.Errorf("%s has several values of %s, and a controller takes one; remove its sweep and its repeat", path, spec.Axes[0].Key)
	}
	if err := o.locate(path); err != nil {
		return o, err
	}
	o.Name, o.Resolved = runner.SafeName(spec.Name), string(spec.Resolved)
	for pattern := range spec.Files {
		o.Patterns = append(o.Patterns, pattern)
	}
	slices.Sort(o.Patterns)
	if o.Policy == "" {
		o.Policy = lastDeferring(spec)
	}
	live, err := o.liveOf(spec)
	if err != nil {
		return o, err
	}
	if o.Act && !live.Marked {
		return o, fmt.Errorf("%s: --act needs params.flexible, which says whose jobs may be deferred, as in flexible: {qos: [green]}", path)
	}
	return o, nil
}

// locate keeps what another process needs to read the same files, and to reach the same cluster.
func (o *Order) locate(path string) (err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if o.Source, err = filepath.Abs(path); err != nil {
		return err
	}
	o.Text, o.Folders = string(text), []string{filepath.Dir(o.Source)}
	if len(o.Sets) > 0 { // a path on the command line may be relative to the working folder
		working, err := os.Getwd()
		if err != nil {
			return err
		}
		o.Folders = append(o.Folders, working)
	}
	if conf := os.Getenv("SLURM_CONF"); conf != "" {
		o.SlurmConf, err = filepath.Abs(conf)
	}
	return err
}

func lastDeferring(spec *config.Spec) string {
	for i, policy := range slices.Backward(spec.Policies) {
		if request, err := spec.FirstRequest(i); err == nil && cluster.Defers(request.Policy) {
			return policy.Name
		}
	}
	return spec.Policies[0].Name
}

func (o Order) liveOf(spec *config.Spec) (*cluster.Live, error) {
	var names []string
	for _, policy := range spec.Policies {
		names = append(names, policy.Name)
	}
	number := slices.Index(names, o.Policy)
	if number < 0 {
		return nil, fmt.Errorf("the spec has no policy %q; %s", o.Policy, param.Suggest(o.Policy, names))
	}
	request, err := spec.FirstRequest(number)
	if err != nil {
		return nil, err
	}
	return cluster.NewLive(request)
}

// settings returns the spec with no file read, so that its limits hold while a file is missing.
func (o Order) settings() (*cluster.Live, error) {
	files := param.Bound{}
	for _, pattern := range o.Patterns {
		files[pattern] = []param.File{{Name: pattern, Label: filepath.Base(pattern), Hash: "unread", Bytes: func() ([]byte, error) { return nil, nil }}}
	}
	spec, err := config.Open([]byte(o.Resolved), files, registry)
	if err != nil {
		return nil, err
	}
	return o.liveOf(spec)
}

// current returns the spec with its files as they are now, and its feeds as rewrite has them.
func (o Order) current(rewrite config.Rewrite) (*cluster.Live, error) {
	spec, err := config.Parse(o.Source, []byte(o.Text), o.Sets, &param.Disk{Folders: o.Folders}, registry, rewrite)
	if err != nil {
		return nil, err
	}
	return o.liveOf(spec)
}

// digest changes with all that bears on the decisions.
func (o Order) digest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, o.Resolved, o.Policy, o.Act, o.FeedsDigest())))
}

// FeedsDigest changes with what the feeds ask for, which Resolved leaves out.
func (o Order) FeedsDigest() string {
	asked, _ := json.Marshal(o.Feeds) // plain data
	return fmt.Sprintf("%.8x", sha256.Sum256(asked))
}

// Describe says in a few words what the order is.
func (o Order) Describe() string {
	how := "in shadow, so it changes no job"
	if o.Act {
		how = "acting"
	}
	return fmt.Sprintf("%s every %s, %s", o.Policy, param.FormatDuration(o.Every), how)
}

// claimTerm outlasts a restart, and frees the cluster of a controller that is gone for good.
func (o Order) claimTerm() time.Duration { return max(3*o.Every, 15*time.Minute) }

// Order returns the order in force.
func (c *Controller) Order() (order Order, err error) {
	if err = read(c.path(orderFile), &order); err == nil && order.ID == "" {
		err = fmt.Errorf("%s is missing; repeat `starter steer run`", c.path(orderFile))
	}
	return order, err
}

func (o Order) feedOf(input string) int {
	return slices.IndexFunc(o.Feeds, func(f feeds.Feed) bool { return f.Input == input })
}
