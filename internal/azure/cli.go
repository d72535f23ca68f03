package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// CLIIdentity is the login of the Azure CLI. The API admits no CapstanIdentity of this type.
const CLIIdentity infrav1.IdentityType = "AzureCLI"

// CLILogin asks the Azure CLI who is signed in to a subscription, and in which cloud.
func CLILogin(ctx context.Context, subscriptionID string) (Identity, error) {
	login, err := az[struct {
		TenantID infrav1.GUID
		User     struct{ Name string }
	}](ctx, "account", "show", "--subscription", subscriptionID)
	if err != nil {
		return Identity{}, err
	}
	cloud, err := az[struct {
		Endpoints struct{ ResourceManager, ActiveDirectoryResourceID string }
	}](ctx, "cloud", "show")
	return Identity{Name: login.User.Name, CLISubscription: subscriptionID, Spec: infrav1.CapstanIdentitySpec{
		Type: CLIIdentity, TenantID: login.TenantID, Cloud: infrav1.Cloud{
			Name: infrav1.CustomCloud, ResourceManagerEndpoint: cloud.Endpoints.ResourceManager, ResourceManagerAudience: cloud.Endpoints.ActiveDirectoryResourceID,
		},
	}}, err
}

func az[T any](ctx context.Context, args ...string) (answer T, err error) {
	printed, err := exec.CommandContext(ctx, "az", append(args, "--output", "json")...).Output()
	if failed, ran := errors.AsType[*exec.ExitError](err); ran {
		return answer, fmt.Errorf("az %s failed, so run az login or give --identity: %s", strings.Join(args[:2], " "), strings.TrimSpace(string(failed.Stderr)))
	} else if err != nil {
		return answer, fmt.Errorf("install the Azure CLI and run az login, or give --identity: %w", err)
	}
	if err := json.Unmarshal(printed, &answer); err != nil {
		return answer, fmt.Errorf("reading what az %s printed: %w", strings.Join(args[:2], " "), err)
	}
	return answer, nil
}

// cliCredential stands in for the SDK's, which fails on a busy machine: it waits a tenth of a second for the CLI's output.
type cliCredential struct{ subscriptionID string }

func (c cliCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := az[struct {
		AccessToken string
		ExpiresOn   int64 `json:"expires_on"`
	}](ctx, "account", "get-access-token", "--subscription", c.subscriptionID, "--resource", strings.TrimSuffix(options.Scopes[0], "/.default"))
	return azcore.AccessToken{Token: token.AccessToken, ExpiresOn: time.Unix(token.ExpiresOn, 0)}, err
}
