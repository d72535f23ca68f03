package workload

import (
	"context"
	"errors"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// joinToken finds discovery.bootstrapToken.token of kubeadm's JoinConfiguration. Cloud-init holds that as it is,
// and Ignition in a data URL.
var joinToken = regexp.MustCompile(`\bbootstrapToken:(?s:.*?)\btoken: +"?([a-z0-9]{6})\.[a-z0-9]{16}\b|` +
	`%20bootstrapToken(?::|%3A).*?%20token(?::|%3A)%20(?:%22)?([a-z0-9]{6})\.[a-z0-9]{16}`)

// ErrTokenUnreadable stands in for the API server's error, which names the token.
var ErrTokenUnreadable = errors.New("the workload cluster does not answer")

// JoinTokenID returns the public half of the token with which kubeadm joins in some bootstrap data, or "".
func JoinTokenID(bootstrapData []byte) string {
	matches := joinToken.FindAllSubmatch(bootstrapData, -1)
	if len(matches) == 0 {
		return ""
	}
	// Cluster API puts kubeadm's file after the user's.
	last := matches[len(matches)-1]
	return string(last[1]) + string(last[2])
}

// TokenLasts reports whether a cluster will still accept a join token after some time.
// A token that the kubeconfig may not read is taken on trust.
// https://kubernetes.io/docs/reference/access-authn-authz/bootstrap-tokens/
func (c *Clusters) TokenLasts(ctx context.Context, cluster *clusterv1.Cluster, tokenID string, wanted time.Duration) (bool, error) {
	secret := &corev1.Secret{}
	api, err := c.Client(ctx, cluster)
	if err == nil {
		err = api.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: bootstrapapi.BootstrapTokenSecretPrefix + tokenID}, secret)
	}
	switch expiration := string(secret.Data[bootstrapapi.BootstrapTokenExpirationKey]); {
	case apierrors.IsNotFound(err):
		return false, nil
	case err != nil && !apierrors.IsForbidden(err):
		return false, ErrTokenUnreadable
	case expiration == "":
		return true, nil
	default:
		// The API server takes a token for expired if it cannot read the time.
		end, parseErr := time.Parse(time.RFC3339, expiration)
		return parseErr == nil && end.After(c.Clock.Now().Add(wanted)), nil
	}
}
