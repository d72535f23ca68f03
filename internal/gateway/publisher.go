package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// ErrNoGatewayAPI means that the management cluster lacks the Gateway API kinds.
var ErrNoGatewayAPI = errors.New("the management cluster does not serve TLSRoute and ReferenceGrant " + gatewayv1.GroupVersion.String())

// StillThereError means that an object was deleted and someone else's finalizer holds it.
type StillThereError struct {
	Object     string
	Finalizers []string
}

func (e *StillThereError) Error() string {
	return fmt.Sprintf("Waiting for %s to be deleted; it has the finalizers %v", e.Object, e.Finalizers)
}

// Publisher creates and removes publications in a safe order.
type Publisher struct {
	// Gateway is empty if the manager has none.
	Gateway types.NamespacedName
	// Live must not be a cache: the order rests on what exists now.
	Live   client.Reader
	Writer client.Writer
}

// Published is what exists of one CapstanCluster's publication.
type Published struct {
	Publisher
	owner   types.NamespacedName
	noAPI   bool
	service *corev1.Service
	slice   *discoveryv1.EndpointSlice
	grant   *gatewayv1.ReferenceGrant
}

// Observe reads the objects that an owner's route points at.
func (p Publisher) Observe(ctx context.Context, owner types.NamespacedName) (*Published, error) {
	named := metav1.ObjectMeta{Namespace: owner.Namespace, Name: Name(owner)}
	seen := &Published{
		Publisher: p, owner: owner,
		service: &corev1.Service{ObjectMeta: named},
		slice:   &discoveryv1.EndpointSlice{ObjectMeta: named},
		grant:   &gatewayv1.ReferenceGrant{ObjectMeta: named},
	}
	for _, backend := range seen.backends() {
		if err := seen.read(ctx, backend); err != nil {
			return nil, err
		}
	}
	return seen, nil
}

// backends are in the order of their creation.
func (p *Published) backends() []client.Object { return []client.Object{p.service, p.slice, p.grant} }

// Terminating reports whether someone has deleted an object that the route points at.
func (p *Published) Terminating() bool { return slices.ContainsFunc(p.backends(), terminating) }

// Publish makes what is missing, corrects what differs, and returns the route.
func (p *Published) Publish(ctx context.Context, want Publication) (*gatewayv1.TLSRoute, error) {
	if err := p.DeleteTerminating(ctx); err != nil {
		return nil, err
	}
	route := p.routeIn(p.Gateway.Namespace)
	if err := p.read(ctx, route); err != nil {
		return nil, err
	}
	if p.noAPI {
		return nil, ErrNoGatewayAPI
	}
	// The grant is the only record of a route in the namespace of an earlier gateway.
	if err := p.deleteRoutes(ctx, p.otherRouteNamespaces()); err != nil {
		return nil, err
	}
	shapes := []func(){
		func() { want.shapeService(p.service) },
		func() { want.shapeSlice(p.slice) },
		func() { want.shapeGrant(p.grant, p.Gateway) },
	}
	for i, backend := range p.backends() {
		err := p.ensure(ctx, backend, func() {
			shapes[i]()
			controllerutil.AddFinalizer(backend, infrav1.GatewayFinalizer)
		})
		if err != nil {
			return nil, errors.Join(err, p.DeleteDanglingRoute(ctx))
		}
	}
	return route, p.ensure(ctx, route, func() { want.shapeRoute(route, p.Gateway) })
}

// DeleteDanglingRoute creates nothing and releases nothing. It removes the route if one of its backends has vanished,
// which takes someone removing our finalizer.
func (p *Published) DeleteDanglingRoute(ctx context.Context) error {
	if !slices.ContainsFunc(p.backends(), missing) {
		return nil
	}
	return p.deleteAllRoutes(ctx)
}

// DeleteTerminating lets go of the backends that someone has deleted, once the route is gone.
func (p *Published) DeleteTerminating(ctx context.Context) error {
	if !p.Terminating() {
		return nil
	}
	return p.deleteRouteThen(ctx, terminating)
}

// Delete removes the route, then everything else. It returns nil only when all is gone.
func (p *Published) Delete(ctx context.Context) error {
	return p.deleteRouteThen(ctx, func(backend client.Object) bool { return !missing(backend) })
}

func (p *Published) deleteRouteThen(ctx context.Context, goes func(client.Object) bool) error {
	if err := p.deleteAllRoutes(ctx); err != nil {
		return err
	}
	var errs []error
	for _, backend := range slices.Backward(p.backends()) {
		if goes(backend) {
			errs = append(errs, p.delete(ctx, backend))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	fresh, err := p.Observe(ctx, p.owner)
	if err == nil {
		*p = *fresh
	}
	return err
}

func (p *Published) deleteAllRoutes(ctx context.Context) error {
	return p.deleteRoutes(ctx, append(p.otherRouteNamespaces(), p.Gateway.Namespace))
}

func (p *Published) otherRouteNamespaces() []string {
	var namespaces []string
	for _, from := range p.grant.Spec.From {
		if namespace := string(from.Namespace); namespace != p.Gateway.Namespace {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

func (p *Published) deleteRoutes(ctx context.Context, namespaces []string) error {
	for _, namespace := range namespaces {
		if namespace == "" {
			continue
		}
		route := p.routeIn(namespace)
		if err := p.read(ctx, route); err != nil {
			return err
		}
		if err := p.delete(ctx, route); err != nil {
			return err
		}
	}
	return nil
}

func (p *Published) routeIn(namespace string) *gatewayv1.TLSRoute {
	return &gatewayv1.TLSRoute{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: Name(p.owner)}}
}

// read leaves a missing object as it is.
func (p *Published) read(ctx context.Context, object client.Object) error {
	err := p.Live.Get(ctx, client.ObjectKeyFromObject(object), object)
	if meta.IsNoMatchError(err) {
		p.noAPI = true
		return nil
	}
	return failure("reading", object, client.IgnoreNotFound(err))
}

func (p *Published) ensure(ctx context.Context, object client.Object, shape func()) error {
	if terminating(object) {
		return stillThere(object)
	}
	before := object.DeepCopyObject()
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{Label: ""}))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{ownerAnnotation: p.owner.String()}))
	shape()
	switch {
	case missing(object):
		return failure("creating", object, p.Writer.Create(ctx, object))
	case !equality.Semantic.DeepEqual(before, object):
		return failure("updating", object, p.Writer.Update(ctx, object))
	default:
		return nil
	}
}

// delete returns nil only when a read has shown that the object is gone.
func (p *Published) delete(ctx context.Context, object client.Object) error {
	if missing(object) {
		return nil
	}
	if controllerutil.RemoveFinalizer(object, infrav1.GatewayFinalizer) {
		if err := p.Writer.Update(ctx, object); client.IgnoreNotFound(err) != nil {
			return failure("releasing", object, err)
		}
	}
	if !terminating(object) {
		if err := p.Writer.Delete(ctx, object); client.IgnoreNotFound(err) != nil {
			return failure("deleting", object, err)
		}
	}
	err := p.Live.Get(ctx, client.ObjectKeyFromObject(object), object)
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return failure("reading", object, err)
	default:
		return stillThere(object)
	}
}

func missing(object client.Object) bool { return object.GetResourceVersion() == "" }

func terminating(object client.Object) bool { return object.GetDeletionTimestamp() != nil }

func stillThere(object client.Object) error {
	return &StillThereError{Object: describe(object), Finalizers: object.GetFinalizers()}
}

func failure(doing string, object client.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", doing, describe(object), err)
}

func describe(object client.Object) string {
	kind := "TLSRoute"
	switch object.(type) {
	case *corev1.Service:
		kind = "Service"
	case *discoveryv1.EndpointSlice:
		kind = "EndpointSlice"
	case *gatewayv1.ReferenceGrant:
		kind = "ReferenceGrant"
	}
	return kind + " " + client.ObjectKeyFromObject(object).String()
}
