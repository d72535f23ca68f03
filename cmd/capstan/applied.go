package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/manifest"
	"github.com/capstan-provider/capstan/internal/plan"
)

// applied is a cluster's objects as the management cluster would have them after an apply. They are in memory,
// where the controllers' code reads them.
type applied struct {
	*access
	manifests *manifests
	memory    client.Client
	// refused are the edits that the API server would turn down.
	refused []plan.Change
}

func (a *access) apply(ctx context.Context, m *manifests, c *cluster) (*applied, error) {
	s := &applied{access: a, manifests: m, memory: fake.NewClientBuilder().WithScheme(manifest.Scheme).Build()}
	for _, object := range c.objects() {
		if err := s.merge(ctx, object); err != nil {
			return nil, err
		}
		object.SetLabels(util.MergeMap(map[string]string{clusterv1.ClusterNameLabel: c.Name}, object.GetLabels()))
		if err := s.keep(ctx, object); err != nil {
			return nil, err
		}
	}
	return s, s.addReferenced(ctx, c)
}

func (s *applied) accounts() account.Resolver {
	return account.Resolver{Client: controller.Client{Client: s.memory, Live: s.memory}, SignIn: s.signIn}
}

func (s *applied) keep(ctx context.Context, object client.Object) error {
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	object.SetDeletionTimestamp(nil)
	return client.IgnoreAlreadyExists(s.memory.Create(ctx, object))
}

// stored returns the management cluster's copy of an object, or nil.
func (s *applied) stored(ctx context.Context, object client.Object) (client.Object, error) {
	if s.management == nil {
		return nil, nil
	}
	empty, _ := manifest.Scheme.New(manifest.KindOf(object)) // The object is of a kind in Scheme.
	stored := empty.(client.Object)                          //nolint:forcetypeassert // So is the new one.
	if err := s.management.Get(ctx, client.ObjectKeyFromObject(object), stored); err != nil {
		return nil, client.IgnoreNotFound(fmt.Errorf("reading %s from the management cluster: %w", nameOf(object), err))
	}
	return stored, nil
}

// merge gives an object what the controllers have stored on it, and its pause. If the edit would be refused it becomes the stored one.
func (s *applied) merge(ctx context.Context, object client.Object) error {
	stored, err := s.stored(ctx, object)
	if stored == nil {
		return err
	}
	records := map[string]string{}
	for key, value := range stored.GetAnnotations() {
		if strings.HasPrefix(key, "capstan.cluster.x-k8s.io/") || key == clusterv1.PausedAnnotation {
			records[key] = value
		}
	}
	object.SetAnnotations(util.MergeMap(object.GetAnnotations(), records))
	object.SetOwnerReferences(stored.GetOwnerReferences())
	keepDiscovered(object, stored)
	if refusal := manifest.RefusedEdit(object, stored); refusal != nil {
		s.refused = append(s.refused, plan.Change{Action: plan.Refuse, Object: nameOf(object), Reason: "The API server refuses this edit. " + refusal.Error()})
		reflect.ValueOf(object).Elem().Set(reflect.ValueOf(stored).Elem())
	}
	return nil
}

// keepDiscovered copies the status, and the fields of the spec that controllers write.
func keepDiscovered(object, stored client.Object) {
	endpoint := func(own *clusterv1.APIEndpoint, found clusterv1.APIEndpoint) {
		if own.Host == "" {
			*own = found
		}
	}
	switch stored := stored.(type) {
	case *clusterv1.Cluster:
		own := object.(*clusterv1.Cluster) //nolint:forcetypeassert // Both are of one kind.
		endpoint(&own.Spec.ControlPlaneEndpoint, stored.Spec.ControlPlaneEndpoint)
		if own.Spec.Paused == nil {
			own.Spec.Paused = stored.Spec.Paused
		}
	case *infrav1.CapstanCluster:
		own := object.(*infrav1.CapstanCluster) //nolint:forcetypeassert // Both are of one kind.
		endpoint(&own.Spec.ControlPlaneEndpoint, stored.Spec.ControlPlaneEndpoint)
		own.Status = stored.Status
	case *infrav1.AKSControlPlane:
		own := object.(*infrav1.AKSControlPlane) //nolint:forcetypeassert // Both are of one kind.
		endpoint(&own.Spec.ControlPlaneEndpoint, stored.Spec.ControlPlaneEndpoint)
		own.Status = stored.Status
	}
}

// addReferenced adds the identity, the namespace, the templates and the password, from the manifests or else as stored.
func (s *applied) addReferenced(ctx context.Context, c *cluster) error {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: c.Namespace, Name: name} }
	// With nothing to say otherwise, the identity has no limits.
	identity := &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: c.capstanCluster.Spec.IdentityRef.Name}}
	identity.Spec.AllowAdoption, identity.Spec.AllowedNamespaces.Names = true, []string{c.Namespace}
	failures := []error{
		addNamed(ctx, s, identity, s.management == nil),
		addNamed(ctx, s, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.Namespace}}, true),
	}
	for _, p := range c.pools {
		if name := p.Spec.TemplateRef.Name; name != "" {
			failures = append(failures, addNamed(ctx, s, &infrav1.AKSMachineTemplate{ObjectMeta: named(name)}, false))
		}
	}
	if c.controlPlane != nil && c.controlPlane.Spec.Windows.AdminPasswordSecretRef.Name != "" {
		// Without it, the password is only not compared.
		if err := addNamed(ctx, s, &corev1.Secret{ObjectMeta: named(c.controlPlane.Spec.Windows.AdminPasswordSecretRef.Name)}, false); !apierrors.IsForbidden(err) {
			failures = append(failures, err)
		}
	}
	return cmp.Or(failures...)
}

// addNamed adds the object of a name. If there is none, it adds the given one if that will do.
func addNamed[T interface {
	client.Object
	comparable
}](ctx context.Context, s *applied, named T, willDo bool) error {
	var none T
	if declared := find[T](s.manifests, named.GetNamespace(), named.GetName()); declared != none {
		if secret, isSecret := client.Object(declared).(*corev1.Secret); isSecret {
			return s.keep(ctx, withStringData(secret))
		}
		return cmp.Or(s.merge(ctx, declared), s.keep(ctx, declared))
	}
	switch stored, err := s.stored(ctx, named); {
	case stored != nil:
		return s.keep(ctx, stored)
	case err == nil && willDo:
		return s.keep(ctx, named)
	default:
		return err
	}
}

func withStringData(secret *corev1.Secret) *corev1.Secret {
	merged := &corev1.Secret{ObjectMeta: secret.ObjectMeta, Data: map[string][]byte{}}
	maps.Copy(merged.Data, secret.Data)
	for key, text := range secret.StringData {
		merged.Data[key] = []byte(text)
	}
	return merged
}
