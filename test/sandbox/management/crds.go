package management

import (
	"context"
	"errors"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-provider/capstan/test/sandbox/process"
)

const (
	markerName = "markers.sandbox.test"
	markerCRD  = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ` + markerName + `}
spec:
  group: sandbox.test
  scope: Cluster
  names: {kind: Marker, plural: markers}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`
)

// AwaitCRDChanges returns when the API server has heard of every change made to a CRD so far. It hears of them
// in order and shows no progress, so this adds a CRD and waits until that is established. It works once.
func (c *Cluster) AwaitCRDChanges(ctx context.Context) error {
	if err := c.Create(ctx, []byte(markerCRD)); err != nil {
		return err
	}
	extensions, err := apiextensions.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	return process.Poll(ctx, func(ctx context.Context) error {
		marker, err := extensions.CustomResourceDefinitions().Get(ctx, markerName, metav1.GetOptions{})
		if err == nil && !apihelpers.IsCRDConditionTrue(marker, apiextensionsv1.Established) {
			return errors.New(markerName + " is not established")
		}
		return err
	})
}
