package managers

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-provider/capstan/test/sandbox/pki"
)

// tokenSeconds outlasts any sandbox, so that no token needs renewing.
const tokenSeconds = int64(365 * 24 * 60 * 60)

// pod is a Deployment's manager container, translated for a local process.
type pod struct {
	image     string
	args, env []string
}

// prepare does for the manager container what a kubelet would: it issues tokens and resolves the environment.
func (m *Manager) prepare(ctx context.Context, deployment *appsv1.Deployment) (pod, error) {
	spec := deployment.Spec.Template.Spec
	index := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == "manager" })
	if index < 0 {
		return pod{}, fmt.Errorf("the Deployment %s has no container named manager", deployment.Name)
	}
	container := spec.Containers[index]

	token, err := m.token(ctx, deployment)
	if err != nil {
		return pod{}, err
	}
	if err := m.options.Cluster.Access(token).WriteKubeconfig(m.Kubeconfig()); err != nil {
		return pod{}, err
	}
	p := pod{image: container.Image, args: container.Args}
	if p.env, err = m.projectToken(ctx, deployment); err != nil {
		return pod{}, err
	}
	fields := map[string]string{
		"metadata.namespace": deployment.Namespace, "metadata.name": deployment.Name, "metadata.uid": string(deployment.UID),
	}
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			p.env = append(p.env, variable.Name+"="+variable.Value)
		case from.FieldRef != nil:
			p.env = append(p.env, variable.Name+"="+fields[from.FieldRef.FieldPath])
		case from.ResourceFieldRef != nil:
			// A local process has no resource limits to report.
		default:
			return pod{}, fmt.Errorf("the sandbox cannot resolve the variable %s: give it a value or a fieldRef", variable.Name)
		}
	}
	return p, nil
}

// projectToken writes the ServiceAccount token that the pod projects for workload identity, if it has one.
// It returns the variable with which Azure's workload identity webhook would name that file.
func (m *Manager) projectToken(ctx context.Context, deployment *appsv1.Deployment) (env []string, err error) {
	for _, volume := range deployment.Spec.Template.Spec.Volumes {
		if volume.Projected == nil {
			continue
		}
		for _, source := range volume.Projected.Sources {
			if source.ServiceAccountToken == nil {
				continue
			}
			token, err := m.token(ctx, deployment, source.ServiceAccountToken.Audience)
			if err != nil {
				return nil, err
			}
			file := filepath.Join(m.dir, "federated-token")
			return []string{"AZURE_FEDERATED_TOKEN_FILE=" + file}, pki.WriteFile(file, []byte(token))
		}
	}
	return nil, nil
}

func (m *Manager) token(ctx context.Context, deployment *appsv1.Deployment, audiences ...string) (string, error) {
	account := deployment.Spec.Template.Spec.ServiceAccountName
	issued, err := m.client.CoreV1().ServiceAccounts(deployment.Namespace).CreateToken(ctx, account, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{Audiences: audiences, ExpirationSeconds: new(tokenSeconds)},
	}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("getting a token for the ServiceAccount %s: %w", account, err)
	}
	return issued.Status.Token, nil
}
