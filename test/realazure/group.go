package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// group is the resource group of one run. All that the run makes is in it, or goes with something that is.
type group struct {
	*client
	settings
	name string
}

func (g group) id() string { return "/subscriptions/" + g.subscription + "/resourceGroups/" + g.name }

func (g group) resource(typeAndName string) string {
	return g.id() + "/providers/Microsoft." + typeAndName
}

// checkUnused also shows that the identity can sign in and may use the subscription.
func (g group) checkUnused(ctx context.Context) error {
	switch status, _, err := g.do(ctx, http.MethodGet, g.id(), ""); {
	case status == http.StatusNotFound:
		return nil
	case err == nil:
		return fmt.Errorf("resource group %s exists already: run this again for another name", g.name)
	default:
		return err
	}
}

func (g group) create(ctx context.Context) error {
	_, _, err := g.do(ctx, http.MethodPut, g.id(), fmt.Sprintf(`{"location": %q, "tags": {"purpose": "capstan-test-azure"}}`, g.location))
	return err
}

// remove asks again until the group is gone, since an operation that is still running can fail a deletion.
func (g group) remove(ctx context.Context) error {
	var last error
	err := g.until(ctx, func(ctx context.Context) (bool, error) {
		var status int
		if status, _, last = g.do(ctx, http.MethodDelete, g.id(), ""); status == http.StatusForbidden {
			return false, last
		}
		return status == http.StatusNotFound, nil
	})
	if err != nil {
		return fmt.Errorf("resource group %s is NOT removed, and may cost money. Run: %s\n%w", g.name, g.removal(), last)
	}
	return nil
}

func (g group) removal() string {
	return fmt.Sprintf("az group delete --subscription %s --name %s", g.subscription, g.name)
}

// defaultAKSVersion returns the newest patch of the minor version that AKS picks for a new cluster.
func (g group) defaultAKSVersion(ctx context.Context) (string, error) {
	region := strings.ToLower(strings.ReplaceAll(g.location, " ", ""))
	_, answer, err := g.do(ctx, http.MethodGet, "/subscriptions/"+g.subscription+"/providers/Microsoft.ContainerService/locations/"+region+"/kubernetesVersions", "")
	if err != nil {
		return "", err
	}
	var offer struct {
		Values []struct {
			IsDefault     bool
			PatchVersions map[string]struct{}
		}
	}
	err = json.Unmarshal(answer, &offer)
	newest := version.MajorMinor(0, 0)
	for _, minor := range offer.Values {
		for patch := range minor.PatchVersions {
			if parsed, err := version.ParseGeneric(patch); err == nil && minor.IsDefault && parsed.GreaterThan(newest) {
				newest = parsed
			}
		}
	}
	if newest.Major() == 0 {
		return "", errors.Join(errors.New("AKS names no default version: set AKS_KUBERNETES_VERSION"), err)
	}
	return "v" + newest.String(), nil
}
