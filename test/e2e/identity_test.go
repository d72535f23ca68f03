//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// identityOfWorld is the sandbox's identity under the world's name, for a principal of its own.
func identityOfWorld(w *harness.World) *infrav1.CapstanIdentity {
	spec := harness.Get[infrav1.CapstanIdentity](w, w.Env["CAPSTAN_IDENTITY"]).Spec
	spec.ClientID, spec.SecretRef.Name = infrav1.GUID(uuid.NewUUID()), w.Name
	return &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: w.Name}, Spec: spec}
}

// groupOnly is a cluster that makes its resource group and nothing else.
func groupOnly(w *harness.World) harness.Manifest {
	manifest := w.Generate("aks", 0, "CAPSTAN_IDENTITY="+w.Name)
	return manifest.Only("Cluster", "").Edit("Cluster", "", "spec: {controlPlaneRef: null}").Plus(manifest.Only("CapstanCluster", ""))
}

func TestIdentityFaultsAreNamedAndRecoverWithoutARestart(t *testing.T) {
	const right, wrong = "right~Secret.4711", "wrong~Secret.0815"
	w := newWorld(t, "identity")
	identity := identityOfWorld(w)
	identity.Spec.AllowedNamespaces = infrav1.AllowedNamespaces{}
	identity.Spec.AllowedSubscriptions = []infrav1.GUID{infrav1.GUID(uuid.NewUUID())}
	identity.Spec.AllowedResourceGroups = []string{"other-*"}
	harness.SimPost(w, "/sim/principals", azuresim.Principal{TenantID: string(identity.Spec.TenantID), ClientID: string(identity.Spec.ClientID), Secret: right})
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "capstan-system", Name: w.Name}, StringData: map[string]string{"clientSecret": wrong}}
	says := func(w *harness.World, texts ...string) { w.WaitCondition("CapstanCluster", "", "Ready", texts...) }

	step(t, w, "the identity must exist and allow the cluster", func(t *testing.T, w *harness.World) {
		w.Apply(groupOnly(w))
		says(w, "False IdentityNotFound", w.Name)
		require.NoError(t, w.Client.Create(w.Ctx, identity))
		says(w, "False IdentityNotAllowed", "namespace "+w.Namespace)
		w.Patch("CapstanIdentity", "", "spec: {allowedNamespaces: {names: [$NAMESPACE]}}")
		says(w, "False IdentityNotAllowed", "subscription "+w.Subscription)
		w.Patch("CapstanIdentity", "", fmt.Sprintf("spec: {allowedSubscriptions: [%q]}", strings.ToUpper(w.Subscription)))
		says(w, "False IdentityNotAllowed", "resource group "+w.Name)
		w.Patch("CapstanIdentity", "", "spec: {allowedResourceGroups: [identity-*]}")
		says(w, "False CredentialsInvalid", "capstan-system/"+w.Name)
		w.WaitCondition("CapstanIdentity", "", "Ready", "False CredentialsInvalid")
		require.Empty(t, w.Requests("", ""))
	})

	step(t, w, "a wrong secret gives Entra's code and is shown nowhere", func(t *testing.T, w *harness.World) {
		require.NoError(t, w.Client.Create(w.Ctx, secret))
		says(w, "False AuthenticationFailed", "AADSTS7000215")
		w.WaitCondition("CapstanIdentity", "", "Ready", "False AuthenticationFailed", "AADSTS7000215")
		require.Regexp(t, "False +AuthenticationFailed", w.Kubectl("", "get", "capstanidentity", w.Name))
		shown, err := json.Marshal([]client.Object{harness.Get[infrav1.CapstanCluster](w, ""), harness.Get[infrav1.CapstanIdentity](w, "")})
		require.NoError(t, err)
		require.NotContains(t, string(shown)+w.ManagerLog()+fmt.Sprint(w.Events()), wrong)
	})

	step(t, w, "a policy refusal gives Azure's code and backs off", func(t *testing.T, w *harness.World) {
		lift := w.Fault(azuresim.Fault{Method: "PUT", Effect: "reject", Status: 403, Code: "RequestDisallowedByPolicy", Message: "Groups need a cost centre."})
		corrected := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"stringData": {"clientSecret": %q}}`, right+"\n"))
		require.NoError(t, w.Client.Patch(w.Ctx, secret, corrected))
		says(w, "False AzureRefused", "RequestDisallowedByPolicy", "cost centre")
		w.WaitCondition("CapstanIdentity", "", "Ready", "True")
		w.Until("the tries to grow apart", func() bool {
			tries := w.Writes("PUT", "")
			return len(tries) > 1 && tries[len(tries)-1].Time.Sub(tries[len(tries)-2].Time) > 3*time.Second
		})
		lift()
		w.WaitReady("CapstanCluster", "")
		require.NotContains(t, w.ManagerLog(), right)
	})

	step(t, w, "the identity and its Secret are held until the cluster is gone", func(t *testing.T, w *harness.World) {
		require.NoError(t, w.Client.Delete(w.Ctx, secret))
		w.Delete("CapstanIdentity", "")
		w.WaitCondition("CapstanIdentity", "", "Deleting", "True IdentityInUse", w.Namespace+"/"+w.Name)
		w.Delete("Cluster", "")
		w.WaitEmpty()
		w.WaitGone("CapstanIdentity", "")
		w.Until("the Secret to be gone", func() bool {
			return apierrors.IsNotFound(w.Client.Get(w.Ctx, client.ObjectKeyFromObject(secret), secret))
		})
	})
}

func TestWorkloadIdentityUsesTheManagersOwnToken(t *testing.T) {
	w := newWorld(t, "federated")
	identity := identityOfWorld(w)
	identity.Spec.Type, identity.Spec.SecretRef = infrav1.WorkloadIdentity, infrav1.SecretReference{}
	harness.SimPost(w, "/sim/principals", azuresim.Principal{
		TenantID: string(identity.Spec.TenantID), ClientID: string(identity.Spec.ClientID),
		FederatedIssuer: w.Env["SANDBOX_ISSUER"], FederatedSubject: "system:serviceaccount:capstan-system:capstan-manager",
	})
	require.NoError(t, w.Client.Create(w.Ctx, identity))
	w.Apply(groupOnly(w))
	w.WaitReady("CapstanCluster", "")
	require.Equal(t, string(identity.Spec.ClientID), w.Writes("PUT", "")[0].ClientID)

	planned, _ := w.Capstan(groupOnly(w).YAML(), identity.Name, "plan", "-f", "-")
	require.Contains(t, planned, "no change in Azure", "the command gets the same token")
}

func TestBadIdentitiesAndTagsAreRefusedAtApply(t *testing.T) {
	w := newWorld(t, "refused")
	valid := w.Parse(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanIdentity
metadata: {name: $NAME}
spec: {type: WorkloadIdentity, tenantID: $SUBSCRIPTION, clientID: $SUBSCRIPTION}`).Plus(groupOnly(w))
	_, err := w.DryRun(valid)
	require.NoError(t, err)
	for _, c := range []struct{ kind, patch, message string }{
		{"CapstanIdentity", "spec: {tenantID: null}", "needs tenantID and clientID"},
		{"CapstanIdentity", "spec: {type: ClientSecret}", "set secretRef"},
		{"CapstanIdentity", "spec: {cloud: {name: Custom}}", "needs authorityHost and resourceManagerEndpoint"},
		{"CapstanIdentity", "spec: {cloud: {name: China, authorityHost: 'https://a.test'}}", "only to a Custom cloud"},
		{"CapstanCluster", "spec: {location: ''}", "spec.location"},
		{"CapstanCluster", "spec: {tags: {Capstan-Cluster: a/b}}", "reserved"},
		{"CapstanCluster", "spec: {tags: {example.com/team: a}}", "Azure refuses a tag key"},
		{"CapstanCluster", "spec: {tags: {costCentre: 42}}", "spec.tags.costCentre"},
	} {
		_, err := w.DryRun(valid.Only(c.kind, "").Edit(c.kind, "", c.patch))
		require.ErrorContains(t, err, c.message, c.patch)
	}
}
