package cli

import (
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/bundle"
	"github.com/wattflow/wattflow/internal/studies"
)

func TestABundleOnlySimulatesUnlessItIsTrusted(t *testing.T) {
	s := newUser(t)
	for refusal, text := range map[string]string{
		"the bundle has programs": "study: solar\ninputs: {solar: builtin:greensboro, tasks: {generate: {per_day: 5}}}\npolicies: [{name: mine, command: [echo]}]",
		"your OpenStack cloud":    "study: rightsize\npolicies: [kriging]\nparams: {cloud: openstack, openstack: {image: any}}",
	} {
		s.write("theirs.yaml", text)
		spec, err := config.Load("theirs.yaml", nil, studies.All)
		s.must(err)
		s.must(bundle.Write("theirs.zip", spec, ""))
		s.run(2, "run", "theirs.zip").says(refusal, "add --allow-commands")
	}
}
