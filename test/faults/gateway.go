package main

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/internal/gateway"
	"github.com/capstan-provider/capstan/test/harness"
)

// published reads the cluster's route or one of its backends. It is nil if there is none.
func published(w *harness.World, kind schema.GroupVersionKind) (*unstructured.Unstructured, error) {
	key := client.ObjectKey{Namespace: w.Namespace, Name: gateway.Name(types.NamespacedName{Namespace: w.Namespace, Name: w.Name})}
	if kind == routeKind {
		key.Namespace, _, _ = strings.Cut(w.Env["CAPSTAN_GATEWAY"], "/")
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	err := w.Client.Get(w.Ctx, key, object)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// missingBackend names a backend that was missing between two sights of the same route.
func missingBackend(w *harness.World) string {
	before, err := published(w, routeKind)
	if err != nil || before == nil {
		return ""
	}
	for _, kind := range backendKinds {
		if backend, err := published(w, kind); err != nil || backend != nil {
			continue
		}
		if after, err := published(w, routeKind); err == nil && after != nil && after.GetUID() == before.GetUID() {
			return kind.Kind
		}
	}
	return ""
}

// acceptRoute answers as a gateway would. It does so once, so a route that is made again stalls the run.
func (r *run) acceptRoute() {
	var route *unstructured.Unstructured
	r.Until("the route", func() bool {
		var err error
		route, err = published(r.World, routeKind)
		require.NoError(r.T, err)
		return route != nil
	})
	_, name, _ := strings.Cut(r.Env["CAPSTAN_GATEWAY"], "/")
	yes := func(question string) string {
		return fmt.Sprintf(`{"type": %[1]q, "status": "True", "reason": %[1]q, "message": "", "observedGeneration": %d, "lastTransitionTime": "2026-01-01T00:00:00Z"}`,
			question, route.GetGeneration())
	}
	answer := fmt.Appendf(nil, `{"status": {"parents": [{"parentRef": {"name": %q}, "controllerName": "example.com/sweep", "conditions": [%s, %s]}]}}`,
		name, yes("Accepted"), yes("ResolvedRefs"))
	require.NoError(r.T, r.Client.Status().Patch(r.Ctx, route, client.RawPatch(types.MergePatchType, answer)))
}

func (r *run) waitUnpublished() {
	for _, kind := range append([]schema.GroupVersionKind{routeKind}, backendKinds...) {
		r.Until("the "+kind.Kind+" to be gone", func() bool {
			object, err := published(r.World, kind)
			require.NoError(r.T, err)
			return object == nil
		})
	}
}
