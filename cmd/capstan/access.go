package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/manifest"
)

// kubeTimeout ends a call to an API server that cannot be reached from here.
const kubeTimeout = 20 * time.Second

// access is the command's way to Azure and to the management cluster.
type access struct {
	identity, kubeconfig, context, providerNamespace string

	// management is nil unless a flag asks for it.
	management client.Client
	// namespace is that of the kubeconfig's context.
	namespace string
	connector *azure.Connector
	// signedIn is by subscription.
	signedIn map[string]azure.Identity
}

func (a *access) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.identity, "identity", "", "sign in as this CapstanIdentity, which is read from the management cluster")
	flags.StringVar(&a.kubeconfig, "kubeconfig", "", "the management cluster's kubeconfig; --identity and --context find it as kubectl does")
	flags.StringVar(&a.context, "context", "", "the management cluster's context in the kubeconfig")
	flags.StringVar(&a.providerNamespace, "provider-namespace", "capstan-system", "the namespace that Capstan runs in")
}

// open calls nothing. The management cluster is used only when asked for, since the current context may be any cluster.
func (a *access) open() error {
	a.namespace, a.signedIn = metav1.NamespaceDefault, map[string]azure.Identity{}
	// One run is far below Azure's limits, and must not give up on a long list.
	a.connector = azure.NewConnector(azure.Settings{ReadOnly: true, RateFactor: 100, PollInterval: time.Minute, Assertion: a.serviceAccountToken})
	if a.identity+a.kubeconfig+a.context == "" {
		return nil
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = a.kubeconfig
	loaded, err := rules.Load()
	if err != nil {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}
	kubeconfig := clientcmd.NewNonInteractiveClientConfig(*loaded, a.context, &clientcmd.ConfigOverrides{}, rules)
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("no kubeconfig names a management cluster: give --kubeconfig, or set KUBECONFIG")
	} else if err != nil {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if a.namespace, _, err = kubeconfig.Namespace(); err != nil {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.Timeout = kubeTimeout
	a.management, err = client.New(config, client.Options{Scheme: manifest.Scheme})
	return err
}

// signIn has the signature of account.Resolver.SignIn.
func (a *access) signIn(ctx context.Context, subscriptionID string) (_ *azure.Session, err error) {
	identity, known := a.signedIn[strings.ToLower(subscriptionID)]
	switch {
	case known:
	case a.identity != "":
		identity, err = a.capstanIdentity(ctx)
	default:
		identity, err = azure.CLILogin(ctx, subscriptionID)
	}
	if err != nil {
		return nil, signInError{err}
	}
	a.signedIn[strings.ToLower(subscriptionID)] = identity
	session, err := a.connector.Connect(identity, subscriptionID)
	if err != nil {
		return nil, signInError{fmt.Errorf("%s: %w", identity, err)}
	}
	return session, nil
}

// signInError ends the command, where a limit of the identity only refuses one cluster.
type signInError struct{ error }

// assignee is who has signed in, as az role assignment create takes it.
func (a *access) assignee(subscriptionID string) string {
	identity := a.signedIn[strings.ToLower(subscriptionID)]
	return cmp.Or(string(identity.Spec.ClientID), identity.Name)
}

func (a *access) capstanIdentity(ctx context.Context) (azure.Identity, error) {
	identity := &infrav1.CapstanIdentity{}
	if err := a.management.Get(ctx, client.ObjectKey{Name: a.identity}, identity); err != nil {
		return azure.Identity{}, fmt.Errorf("reading CapstanIdentity %s: %w", a.identity, err)
	}
	if identity.Spec.Type == infrav1.ManagedIdentity {
		return azure.Identity{}, fmt.Errorf("CapstanIdentity %s is a managed identity, which works only on its own VMs: leave out --identity to use the Azure CLI's login", a.identity)
	}
	return account.Resolver{Secrets: a.management, Namespace: a.providerNamespace}.Credentials(ctx, identity)
}

// serviceAccountToken gets what the manager's pod is given, as kubectl create token does. Nothing is stored.
func (a *access) serviceAccountToken(ctx context.Context) (string, error) {
	manager := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: a.providerNamespace, Name: "capstan-manager"}}
	audience := "api://AzureADTokenExchange"
	for _, identity := range a.signedIn {
		// https://learn.microsoft.com/entra/workload-id/workload-identity-federation-config-app-trust-managed-identity
		audience += map[infrav1.CloudName]string{infrav1.USGovernmentCloud: "USGov", infrav1.ChinaCloud: "China"}[identity.Spec.Cloud.Name]
		break
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: []string{audience}, ExpirationSeconds: new(int64(600))}}
	if err := a.management.SubResource("token").Create(ctx, manager, request); err != nil {
		return "", fmt.Errorf("getting a token of ServiceAccount %s: %w", client.ObjectKeyFromObject(manager), err)
	}
	return request.Status.Token, nil
}
