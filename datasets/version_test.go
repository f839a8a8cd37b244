package datasets_test

import (
	"testing"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/datasets/dags"
	"github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/base/param"
)

func TestOnlySourcesOfFilesHaveLeftTheFirstReleasesVersion(t *testing.T) {
	for _, file := range []param.File{{}, {Name: "builtin:x", Builtin: "x"}, fileOf("")} {
		files := param.Files{Items: []param.File{file}}
		for released, sources := range map[int][]interface{ Version() int }{
			1: {datasets.SeriesFile{Path: file}, datasets.ManySource{Path: files}, datasets.TaskSource{Path: file}},
			2: {
				dags.Source{Path: files}, grid.JobSource{Path: file}, grid.ResourceSource{Path: file}, grid.MatrixSource{Path: file},
				vms.Source{Path: files}, vms.Source{Generate: &vms.Generator{Requests: &vms.RequestTrace{Path: files}}},
			},
		} {
			for _, source := range sources {
				if isFile := file.Bytes != nil; source.Version() < released || (source.Version() > released) != isFile {
					t.Errorf("%T of %q has version %d, and was released with %d", source, file.Name, source.Version(), released)
				}
			}
		}
	}
}
