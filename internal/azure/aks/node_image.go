package aks

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/capstan-provider/capstan/internal/azure"
)

// imageLifetime only bounds memory. The caller says how old an answer may be.
const imageLifetime = 24 * time.Hour

// imageName splits a name into its family, its release and any security patch.
var imageName = regexp.MustCompile(`^(.*?)-(\d+(?:\.\d+)+)(?:-[\d.]+)?$`)

// ImageLine is the same for the pools of a cluster that are offered the same node images.
func (p Pool) ImageLine() string {
	if p.NodeImage == "" {
		return strings.ToLower(p.ID)
	}
	return strings.ToLower(strings.Join([]string{
		path.Dir(p.ID), imageName.ReplaceAllString(p.NodeImage, "$1"), string(value(p.properties.OSSKU)), p.Version,
	}, " "))
}

// CanBeLatest is false if a pool's image shows that an earlier answer is out of date: it is a later release, or of another family.
func CanBeLatest(latest, current string) bool {
	offered, runs := imageName.FindStringSubmatch(latest), imageName.FindStringSubmatch(current)
	return offered == nil || runs == nil || (offered[1] == runs[1] && !Newer(runs[2], offered[2]))
}

// LatestNodeImage returns the image that an upgrade of the pool would install, as read no earlier than notBefore.
func (c *Client) LatestNodeImage(ctx context.Context, pool Pool, notBefore time.Time) (string, error) {
	image, err := c.poolClient().images.Get(azure.Optional(ctx), pool.ImageLine(), notBefore, func(ctx context.Context) (string, error) {
		ref, name, err := splitPoolID(pool.ID)
		if err != nil {
			return "", err
		}
		response, err := c.poolClient().pools.GetUpgradeProfile(ctx, ref.Group, ref.Name, name, nil)
		return value(value(response.Properties).LatestNodeImageVersion), azure.MustExist(err)
	})
	if err != nil {
		return "", fmt.Errorf("reading the upgrade profile of agent pool %s: %w", pool.Name, err)
	}
	return image, nil
}

// Began is when the client was made, and so knew nothing.
func (c *Client) Began() time.Time { return c.began }
