package gateway

import (
	"context"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	clienttesting "k8s.io/client-go/testing"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

var (
	owner  = types.NamespacedName{Namespace: "team", Name: "prod"}
	shared = types.NamespacedName{Namespace: "edge", Name: "api-servers"}
	wanted = Publication{Owner: owner, Host: "prod.team.example.com", IP: "10.1.0.4", Port: 6443}

	errRefused = errors.New("refused")
)

// TestMain fixes the seed. -rapid.seed on the command line overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// world is a management cluster that records the publisher's writes, and can refuse them.
type world struct {
	t      require.TestingT
	store  client.WithWatch
	writes []string
	// around wraps each of the publisher's writes.
	around func(write func() error) error
	Publisher
}

func newWorld(t require.TestingT) *world {
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), discoveryv1.AddToScheme(scheme), gatewayv1.Install(scheme)))
	tracker := clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())
	w := &world{
		t:      t,
		store:  fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(tracker).Build(),
		around: func(write func() error) error { return write() },
	}
	record := func(verb string, object client.Object, write func() error) error {
		w.writes = append(w.writes, verb+" "+strings.Fields(describe(object))[0])
		return w.around(write)
	}
	w.Publisher = Publisher{Gateway: shared, Live: w.store, Writer: interceptor.NewClient(w.store, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.CreateOption) error {
			return record("create", o, func() error { return c.Create(ctx, o) })
		},
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.UpdateOption) error {
			return record("update", o, func() error { return c.Update(ctx, o) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.DeleteOption) error {
			return record("delete", o, func() error { return c.Delete(ctx, o) })
		},
	})}
	return w
}

func (w *world) observe() *Published {
	w.writes = nil
	published, err := w.Observe(context.Background(), owner)
	require.NoError(w.t, err)
	return published
}

func (w *world) publish() error {
	_, err := w.observe().Publish(context.Background(), wanted)
	return err
}

func (w *world) reconcileDelete() error { return w.observe().Delete(context.Background()) }

// exists reads an object into itself.
func (w *world) exists(object client.Object) bool {
	err := w.store.Get(context.Background(), client.ObjectKeyFromObject(object), object)
	require.NoError(w.t, client.IgnoreNotFound(err))
	return err == nil
}

func (w *world) setFinalizers(object client.Object, finalizers ...string) {
	if w.exists(object) {
		object.SetFinalizers(finalizers)
		require.NoError(w.t, w.store.Update(context.Background(), object))
	}
}

func named(namespace string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: Name(owner)}
}

func service() *corev1.Service   { return &corev1.Service{ObjectMeta: named(owner.Namespace)} }
func route() *gatewayv1.TLSRoute { return &gatewayv1.TLSRoute{ObjectMeta: named(shared.Namespace)} }

func backends() []client.Object {
	return []client.Object{
		service(),
		&discoveryv1.EndpointSlice{ObjectMeta: named(owner.Namespace)},
		&gatewayv1.ReferenceGrant{ObjectMeta: named(owner.Namespace)},
	}
}

func TestTheRouteComesLastAndGoesFirst(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, w.publish())
	require.Equal(t, []string{"create Service", "create EndpointSlice", "create ReferenceGrant", "create TLSRoute"}, w.writes)
	require.NoError(t, w.publish())
	require.Empty(t, w.writes)

	require.NoError(t, w.reconcileDelete())
	require.Equal(t, "delete TLSRoute", w.writes[0])
	require.Equal(t, "delete Service", w.writes[len(w.writes)-1])
}

func TestAnEditedServiceIsCorrectedAndKeepsOthersLabels(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, w.publish())
	edited := service()
	require.True(t, w.exists(edited))
	edited.Labels["team"], edited.Spec.Ports[0].Port, edited.Finalizers = "blue", 22, nil
	require.NoError(t, w.store.Update(t.Context(), edited))

	require.NoError(t, w.publish())
	require.True(t, w.exists(edited))
	require.EqualValues(t, 6443, edited.Spec.Ports[0].Port)
	require.Equal(t, "blue", edited.Labels["team"])
	require.Len(t, edited.Finalizers, 1)
}

func TestTheRouteGoesIfAVanishedServiceCannotBeMadeAgain(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, w.publish())
	w.setFinalizers(service())
	require.NoError(t, w.store.Delete(t.Context(), service()))
	w.around = func(write func() error) error {
		if w.writes[len(w.writes)-1] == "create Service" {
			return errRefused
		}
		return write()
	}
	require.ErrorIs(t, w.publish(), errRefused)
	require.False(t, w.exists(route()))
}

func TestARouteInAnEarlierGatewaysNamespaceIsRemoved(t *testing.T) {
	for name, now := range map[string]types.NamespacedName{"moved": {Namespace: "elsewhere", Name: "new"}, "unset": {}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			require.NoError(t, w.publish())
			if w.Gateway = now; now.Name == "" {
				require.NoError(t, w.reconcileDelete())
			} else {
				require.NoError(t, w.publish())
				require.True(t, w.exists(&gatewayv1.TLSRoute{ObjectMeta: named(now.Namespace)}))
			}
			require.False(t, w.exists(route()))
		})
	}
}

func TestWithoutGatewayAPINothingIsMadeAndNothingHoldsADeletion(t *testing.T) {
	w := newWorld(t)
	w.Live = interceptor.NewClient(w.store, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object, _ ...client.GetOption) error {
			if kind, _ := c.GroupVersionKindFor(o); kind.Group == gatewayv1.GroupName {
				return &meta.NoKindMatchError{GroupKind: kind.GroupKind()}
			}
			return c.Get(ctx, key, o)
		},
	})
	require.ErrorIs(t, w.publish(), ErrNoGatewayAPI)
	require.Empty(t, w.writes)
	require.NoError(t, w.reconcileDelete())
}

func TestNoSequenceOfDeletionsAndFaultsLeavesARouteDangling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		neverDangling := func() {
			for _, backend := range backends() {
				require.True(t, !w.exists(route()) || w.exists(backend), "the route outlived %s", describe(backend))
			}
		}
		faults := []string{"none", "none", "refuse", "lose the response"}
		w.around = func(write func() error) error {
			defer neverDangling()
			switch rapid.SampledFrom(faults).Draw(t, "fault") {
			case "refuse":
				return errRefused
			case "lose the response":
				return errors.Join(write(), errRefused)
			}
			return write()
		}
		t.Repeat(map[string]func(*rapid.T){
			"":                func(*rapid.T) { neverDangling() },
			"publish":         func(*rapid.T) { _ = w.publish() },
			"reconcileDelete": func(*rapid.T) { _ = w.reconcileDelete() },
			"hold route":      func(*rapid.T) { w.setFinalizers(route(), "example.com/gateway") },
			"release route":   func(*rapid.T) { w.setFinalizers(route()) },
			"delete": func(t *rapid.T) {
				object := append(backends(), route())[rapid.IntRange(0, 3).Draw(t, "object")]
				require.NoError(t, client.IgnoreNotFound(w.store.Delete(context.Background(), object)))
			},
		})

		faults = faults[:1]
		w.setFinalizers(route())
		deleting := rapid.Bool().Draw(t, "deleting")
		if deleting {
			require.NoError(t, w.reconcileDelete())
		} else {
			require.NoError(t, w.publish())
		}
		for _, object := range append(backends(), route()) {
			require.Equal(t, !deleting, w.exists(object), describe(object))
			require.False(t, terminating(object), describe(object))
		}
	})
}

func TestClustersNeverShareANameOrAHost(t *testing.T) {
	names, hosts := map[string]bool{}, map[string]bool{}
	long := strings.Repeat("x", 62)
	for _, cluster := range []types.NamespacedName{
		{Namespace: "a-b", Name: "c"}, {Namespace: "a", Name: "b-c"}, {Namespace: "a", Name: "b.c"}, {Namespace: "c", Name: "a.b"},
		{Namespace: long, Name: long + "1"}, {Namespace: long, Name: long + "2"}, {Namespace: "9", Name: "9"},
	} {
		host, err := Host(cluster, "example.com")
		require.NoError(t, err)
		require.Empty(t, validation.IsDNS1035Label(Name(cluster)))
		require.False(t, names[Name(cluster)] || hosts[host], cluster)
		names[Name(cluster)], hosts[host] = true, true
	}
	_, err := Host(types.NamespacedName{Namespace: long, Name: long}, long+"."+long+".com")
	require.ErrorContains(t, err, "253")
}

func TestAnAnnotationAloneDoesNotNameAnOwner(t *testing.T) {
	forged := service()
	forged.Annotations = map[string]string{ownerAnnotation: "other/cluster"}
	_, isOurs := OwnerOf(forged)
	require.False(t, isOurs)
}
