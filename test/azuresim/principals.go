package azuresim

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Principal is an Entra application and what it may do.
type Principal struct {
	TenantID string `json:"tenantID"`
	ClientID string `json:"clientID"`

	// Secret is the client secret, if it has one.
	Secret        string `json:"secret,omitempty"`
	SecretExpired bool   `json:"secretExpired,omitempty"`
	// CertificatePEM verifies its certificate assertions, if it has one.
	CertificatePEM string `json:"certificatePEM,omitempty"`
	// FederatedIssuer and FederatedSubject are the claims that a federated token must have.
	FederatedIssuer  string `json:"federatedIssuer,omitempty"`
	FederatedSubject string `json:"federatedSubject,omitempty"`

	// Denied makes ARM answer 403 to every call, also with tokens already issued.
	Denied bool `json:"denied,omitempty"`
	// Scopes limits it to these subscription or resource group IDs. Empty allows all.
	Scopes []string `json:"scopes,omitempty"`
	// TokenSeconds is the life of its tokens. Zero means an hour.
	TokenSeconds int `json:"tokenSeconds,omitempty"`
}

// SetPrincipal adds a principal, or replaces the one with its client ID.
func (s *Simulator) SetPrincipal(principal Principal) {
	s.entra.mu.Lock()
	defer s.entra.mu.Unlock()
	s.entra.principals[strings.ToLower(principal.ClientID)] = principal
}

// directory is Entra's state. It has its own lock, since guests check tokens while ARM waits for them.
type directory struct {
	url        string
	mu         sync.Mutex
	principals map[string]Principal
	grants     map[string]grant
}

// grant is what an issued token stands for.
type grant struct {
	clientID string
	audience string
	expires  time.Time
}

func newDirectory(url string) *directory {
	return &directory{url: url, principals: map[string]Principal{}, grants: map[string]grant{}}
}

func (d *directory) remove(clientID string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, found := d.principals[key(clientID)]; !found {
		return fmt.Errorf("no principal has the client ID %q", clientID)
	}
	delete(d.principals, key(clientID))
	return nil
}

// verify says whose a bearer token is.
func (d *directory) verify(token, audience string) (Principal, *refusal) {
	d.mu.Lock()
	defer d.mu.Unlock()
	granted, issued := d.grants[token]
	principal, found := d.principals[key(granted.clientID)]
	switch {
	case !issued:
		return principal, refuse(http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is missing or invalid.")
	case granted.audience != audience:
		return principal, refuse(http.StatusUnauthorized, "InvalidAuthenticationTokenAudience", "The access token is for another audience.")
	case time.Now().After(granted.expires):
		return principal, refuse(http.StatusUnauthorized, "ExpiredAuthenticationToken", "The access token has expired.")
	case !found:
		// Its tokens outlive a removed principal, but its roles do not.
		return Principal{ClientID: granted.clientID, Denied: true}, nil
	}
	return principal, nil
}

// acceptsAKSToken is the check that the API server of an Entra-integrated cluster makes.
func (d *directory) acceptsAKSToken(token string) (principalID string, accepted bool) {
	principal, refused := d.verify(token, audienceAKS)
	if refused != nil || principal.Denied {
		return "", false
	}
	return stableGUID("principal", principal.ClientID), true
}
