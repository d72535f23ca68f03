package compute

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

// The Tags API changes single tags of any resource, so it cannot undo what someone else sets meanwhile.
// https://learn.microsoft.com/rest/api/resources/tags/update-at-scope
const (
	tagsPath       = "/providers/Microsoft.Resources/tags/default"
	tagsAPIVersion = "2021-04-01"
)

// TaggedIDs returns the IDs of a VM and of those of its parts that can carry tags.
func (c *Client) TaggedIDs(group, vmName string, shape infrav1.CapstanMachineShape) []string {
	ids := []string{c.VMID(group, vmName), c.nicID(group, vmName)}
	if shape.OSDisk.Ephemeral == "" {
		ids = append(ids, c.diskID(group, osDiskName(vmName)))
	}
	for _, disk := range shape.DataDisks {
		ids = append(ids, c.diskID(group, dataDiskName(vmName, disk.Name)))
	}
	return ids
}

// TagChange says what a resource's tags should become. Any other tag stays.
type TagChange struct {
	OwnerTag string
	Wanted   map[string]string
	// Applied are the keys that Capstan may have set. Those that are not wanted are removed.
	Applied []string
}

// Retag changes the tags of a resource from TaggedIDs, and reports whether Azure has accepted all of the change.
// One that is missing, or lacks the owner tag, is left alone and counts as done.
func (c *Client) Retag(ctx context.Context, id string, change TagChange) (done bool, err error) {
	groupName, name := locate(id)
	group, err := c.group(groupName, change.OwnerTag)
	if err != nil {
		return false, err
	}
	item, found, err := group.Get(ctx, id)
	if err != nil {
		return false, fmt.Errorf("reading the tags of %s: %w", name, err)
	}
	if !found || !group.Owns(item) {
		return true, nil
	}

	dropped, lacking := map[string]string{}, maps.Clone(change.Wanted)
	for key, value := range item.Tags {
		sameKey := func(other string) bool { return strings.EqualFold(key, other) }
		if slices.ContainsFunc(change.Applied, sameKey) && !slices.ContainsFunc(slices.Collect(maps.Keys(change.Wanted)), sameKey) {
			dropped[key] = value
		}
		maps.DeleteFunc(lacking, func(other, wanted string) bool { return sameKey(other) && wanted == value })
	}
	// Removing comes first, to make room within Azure's limit.
	if done, err = c.patchTags(ctx, id, "Delete", dropped); done {
		done, err = c.patchTags(ctx, id, "Merge", lacking)
	}
	if err != nil {
		return false, fmt.Errorf("changing the tags of %s: %w", item.Describe(), err)
	}
	if done {
		c.session.ResetBackOff(id + tagsPath)
	}
	return done, nil
}

func (c *Client) patchTags(ctx context.Context, id, operation string, tags map[string]string) (accepted bool, err error) {
	if len(tags) == 0 {
		return true, nil
	}
	var body struct {
		Operation  string `json:"operation"`
		Properties struct {
			Tags map[string]string `json:"tags"`
		} `json:"properties"`
	}
	body.Operation, body.Properties.Tags = operation, tags
	write := azure.Write{Method: http.MethodPatch, ID: id + tagsPath, Action: operation, Digest: azure.Hash(fmt.Sprintf("%q", tags))}
	state, err := c.session.Write(ctx, write, func() error {
		request, err := c.session.Request(ctx, write.Method, azure.URI(write.ID, tagsAPIVersion))
		if err == nil {
			err = runtime.MarshalAsJSON(request, body)
		}
		if err == nil {
			_, err = azure.Send[struct{}](c.session, request)
		}
		return err
	})
	return state == azure.Sent, err
}
