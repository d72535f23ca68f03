package managers

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/capstan-provider/capstan/test/sandbox/process"
)

// localWebhook is the part of a JSON patch that points one webhook at the local process instead of its Service.
type localWebhook struct {
	Op    string                              `json:"op"`
	Path  string                              `json:"path"`
	Value apiextensionsv1.WebhookClientConfig `json:"value"`
}

func (m *Manager) localWebhook(field string, servicePath *string) localWebhook {
	return localWebhook{Op: "replace", Path: field, Value: apiextensionsv1.WebhookClientConfig{
		URL:      new("https://" + process.Address(m.webhookPort) + ptr.Deref(servicePath, "")),
		CABundle: m.options.Cluster.CA.CertPEM,
	}}
}

type patcher[T any] interface {
	Patch(ctx context.Context, name string, patchType types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string) (T, error)
}

func redirect[T any](ctx context.Context, objects patcher[T], name string, webhooks ...localWebhook) error {
	if len(webhooks) == 0 {
		return nil
	}
	patch, err := json.Marshal(webhooks)
	if err != nil {
		return err
	}
	if _, err := objects.Patch(ctx, name, types.JSONPatchType, patch, metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("pointing the webhooks of %s at the local manager: %w", name, err)
	}
	return nil
}

func (m *Manager) appendLocal(webhooks []localWebhook, index int, config admissionv1.WebhookClientConfig) []localWebhook {
	if config.Service == nil {
		return webhooks
	}
	return append(webhooks, m.localWebhook(fmt.Sprintf("/webhooks/%d/clientConfig", index), config.Service.Path))
}

func (m *Manager) routeAdmission(ctx context.Context) error {
	validating := m.client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	validators, err := validating.List(ctx, m.selector())
	if err != nil {
		return err
	}
	for _, configuration := range validators.Items {
		var local []localWebhook
		for i, webhook := range configuration.Webhooks {
			local = m.appendLocal(local, i, webhook.ClientConfig)
		}
		if err := redirect(ctx, validating, configuration.Name, local...); err != nil {
			return err
		}
	}

	mutating := m.client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	mutators, err := mutating.List(ctx, m.selector())
	if err != nil {
		return err
	}
	for _, configuration := range mutators.Items {
		var local []localWebhook
		for i, webhook := range configuration.Webhooks {
			local = m.appendLocal(local, i, webhook.ClientConfig)
		}
		if err := redirect(ctx, mutating, configuration.Name, local...); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manager) routeConversion(ctx context.Context) error {
	extensions, err := apiextensions.NewForConfig(m.options.Cluster.Config)
	if err != nil {
		return err
	}
	crds := extensions.CustomResourceDefinitions()
	list, err := crds.List(ctx, m.selector())
	if err != nil {
		return err
	}
	for _, crd := range list.Items {
		conversion := crd.Spec.Conversion
		if conversion == nil || conversion.Webhook == nil || conversion.Webhook.ClientConfig.Service == nil {
			continue
		}
		local := m.localWebhook("/spec/conversion/webhook/clientConfig", conversion.Webhook.ClientConfig.Service.Path)
		if err := redirect(ctx, crds, crd.Name, local); err != nil {
			return err
		}
	}
	return nil
}
