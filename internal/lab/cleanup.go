package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/cloud/openstack"
)

// Fate is what a cleanup does about a server or a flavor.
type Fate string

// The fates.
const (
	// Abandoned is what a dry run would remove, or what a cleanup failed to.
	Abandoned Fate = "abandoned"
	Removed   Fate = "removed"
	// InUse belongs to a run that is under way or interrupted.
	InUse Fate = "in use"
	// Foreign belongs to a run of which this Temporal server has no record, and which may be alive elsewhere.
	Foreign Fate = "unknown run"
)

// Found is a server or a flavor that a cleanup found.
type Found struct {
	cloud.Creation
	Fate     Fate   `json:"fate"`
	Workflow string `json:"workflow,omitempty"`
	Error    string `json:"error,omitempty"`
}

// Cleaned is the result of a cleanup.
type Cleaned struct {
	// Clouds are the entries of clouds.yaml that were searched. An empty name stands for the OS_* variables.
	Clouds []string `json:"clouds"`
	Found  []Found  `json:"found"`
	DryRun bool     `json:"dry_run"`
}

// Cleanup removes the servers and flavors of the runs that are known to have ended. With no
// cloud named, it searches those in which such a run may have left any, and the environment's.
// What it found comes with any error.
func (l *Lab) Cleanup(ctx context.Context, cloudName string, dryRun bool) (cleaned Cleaned, err error) {
	err = l.withServer(ctx, func(ctx context.Context, link *Link) error {
		runs, err := listCloudRuns(ctx, link)
		if err != nil {
			return err
		}
		cleaned = Cleaned{Clouds: []string{cloudName}, Found: []Found{}, DryRun: dryRun}
		if cloudName == "" {
			cleaned.Clouds = runs.clouds(openstack.EnvironmentNamesACloud())
		}
		for _, name := range cleaned.Clouds {
			err = errors.Join(err, cleaned.search(ctx, l.workers.clouds.Open(name, cloud.Project{}), runs))
		}
		return err
	})
	for _, found := range cleaned.Found {
		if found.Error != "" {
			err = errors.Join(err, fmt.Errorf("%s %s stays: %s", found.Kind, found.Name, found.Error))
		}
	}
	return cleaned, err
}

func (c *Cleaned) search(ctx context.Context, provider cloud.Provider, runs *cloudRuns) error {
	// A mistake in the credentials must not read as a cloud that is away.
	if _, err := provider.SignIn(ctx, cloud.Boot{}); err != nil {
		return err
	}
	created, err := provider.Created(ctx)
	if err != nil {
		return err
	}
	var all []Found
	for _, creation := range created {
		found := Found{Creation: creation}
		if found.Fate, found.Workflow, err = runs.fateOf(ctx, creation.Owner); err != nil {
			return err
		}
		// An administrator sees the flavors of every project.
		if found.Fate != Foreign || found.Kind == cloud.ServerKind {
			all = append(all, found)
		}
	}
	if !c.DryRun {
		err = removeAbandoned(ctx, provider, all)
	}
	// Two entries of clouds.yaml may lead to one project.
	c.Found = slices.DeleteFunc(c.Found, func(earlier Found) bool {
		return slices.ContainsFunc(all, func(found Found) bool { return found.Creation == earlier.Creation })
	})
	c.Found = append(c.Found, all...)
	return err
}

// removeAbandoned waits until each server is gone or has an error. One failure stops no other removal.
func removeAbandoned(ctx context.Context, provider cloud.Provider, all []Found) error {
	const patience = 10 * time.Minute
	for began := time.Now(); ; {
		waiting := false
		for i, found := range all {
			if found.Fate != Abandoned || found.Error != "" {
				continue
			}
			switch gone, err := remove(ctx, provider, found.Creation); {
			case err != nil:
				all[i].Error = err.Error()
			case gone:
				all[i].Fate = Removed
			case time.Since(began) > patience:
				all[i].Error = fmt.Sprintf("the cloud has not deleted it after %v", patience)
			default:
				waiting = true
			}
		}
		if !waiting {
			return nil
		}
		if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
}

func remove(ctx context.Context, provider cloud.Provider, creation cloud.Creation) (gone bool, err error) {
	owner := cloud.Owner{ID: creation.Owner}
	if creation.Kind == cloud.FlavorKind {
		return true, provider.DeleteFlavors(ctx, owner)
	}
	return provider.Delete(ctx, owner, creation.ID)
}
