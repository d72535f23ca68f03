package azure

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// Verdict is Entra ID's answer to a sign-in. The zero value is none.
type Verdict struct {
	// Serial is higher for a later answer.
	Serial uint64
	// Refusal is nil if Entra ID issued a token.
	Refusal error
}

// Verdict returns Entra ID's latest answer to an identity's present credentials, in any subscription. It calls nothing.
func (c *Connector) Verdict(identity Identity) (Verdict, error) {
	fingerprint, err := identity.fingerprint()
	if err != nil {
		return Verdict{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var latest Verdict
	for _, session := range c.sessions {
		if session.fingerprint != fingerprint {
			continue
		}
		if verdict := session.judged.last(); verdict.Serial > latest.Serial {
			latest = verdict
		}
	}
	return latest, nil
}

// OnVerdict sets the function that is told of each new Verdict. It must not block.
func (c *Connector) OnVerdict(tell func(identityName string)) { c.onVerdict.Store(&tell) }

// judgedCredential remembers what Entra ID last said of a credential.
type judgedCredential struct {
	inner        azcore.TokenCredential
	identityName string
	connector    *Connector

	mu      sync.Mutex
	verdict Verdict
	// expiries tell, for each scope, a new token from the one that the SDK has cached.
	expiries map[string]time.Time
}

func (c *judgedCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := c.inner.GetToken(ctx, options)
	if tell := c.connector.onVerdict.Load(); c.note(strings.Join(options.Scopes, " "), token, err) && tell != nil {
		(*tell)(c.identityName)
	}
	return token, err
}

// note reports whether there was a verdict. An outage is none, and neither is a cached token, which outlives its secret.
func (c *judgedCredential) note(scope string, token azcore.AccessToken, err error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case Is(err, Unauthenticated):
	case err == nil && token.ExpiresOn.Unix() != c.expiries[scope].Unix():
		c.expiries[scope] = token.ExpiresOn
	default:
		return false
	}
	c.verdict = Verdict{Serial: c.connector.verdicts.Add(1), Refusal: err}
	return true
}

func (c *judgedCredential) last() Verdict {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.verdict
}
