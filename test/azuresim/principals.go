package azuresim

import (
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

// directory is Entra's state. Its lock is never held together with another.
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
