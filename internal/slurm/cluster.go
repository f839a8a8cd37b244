package slurm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// ErrRights means that the user is not a Slurm Operator.
var ErrRights = errors.New("steering needs Slurm's Operator level")

// Cluster is what a controller says of itself.
type Cluster struct {
	Name, Version string
}

// Cluster describes the cluster. It returns ErrRights for a user below Operator level, from whom
// PrivateData, of the controller or of the database, may hide other users' jobs without a word.
func (c *Client) Cluster(ctx context.Context) (Cluster, error) {
	text, err := c.scontrol(ctx, "show", "config")
	if err != nil {
		return Cluster{}, err
	}
	config := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		config[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	cluster := Cluster{Name: config["ClusterName"], Version: config["SLURM_VERSION"]}
	if cluster.Name == "" {
		return Cluster{}, fmt.Errorf("scontrol show config named no cluster: %s", excerpt(text))
	}
	if c.UID == 0 || strings.HasSuffix(config["SlurmUser"], fmt.Sprintf("(%d)", c.UID)) {
		return cluster, nil
	}
	return cluster, c.checkOperator(ctx)
}

var operatorRecord = regexp.MustCompile(`(?m)^UserName=\S*\((\d+)\) .*AdminLevel=(?:Operator|Administrator)\b`)

func (c *Client) checkOperator(ctx context.Context) error {
	users, err := c.scontrol(ctx, "show", "assoc_mgr", "flags=users")
	if err != nil {
		return err
	}
	for _, record := range operatorRecord.FindAllStringSubmatch(users, -1) {
		if record[1] == fmt.Sprint(c.UID) {
			return nil
		}
	}
	return fmt.Errorf("%w, which the user with ID %d lacks; an administrator grants it with: sacctmgr modify user NAME set AdminLevel=Operator", ErrRights, c.UID)
}
