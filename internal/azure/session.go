// Package azure is the base of every call to Azure: credentials, throttling, operations, caching and errors.
package azure

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"k8s.io/utils/clock"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const requestTimeout = 90 * time.Second

// Settings tune every session. The zero value gives the manager's defaults.
type Settings struct {
	// SyncPeriod is how long something read from Azure is believed.
	SyncPeriod time.Duration
	// PollInterval is how often something that is changing is looked at.
	PollInterval time.Duration
	// RateFactor scales Azure's documented rate limits to the share that Capstan may use.
	RateFactor float64
	// TokenFile holds the service account token for workload identity.
	TokenFile string
	// Assertion, if set, gets that token instead.
	Assertion func(context.Context) (string, error)
	// ReadOnly is for a command. Its sessions refuse every write, read no resource from a list, since lists lag,
	// and wait to try again.
	ReadOnly bool
	Clock    clock.PassiveClock
	// Transport, if set, replaces the network.
	Transport policy.Transporter
}

// Connector hands out sessions. All sessions of a subscription share one throttle.
type Connector struct {
	settings Settings

	mu        sync.Mutex
	sessions  map[sessionKey]*Session
	throttles map[string]*throttle
}

type sessionKey struct{ identity, subscription string }

// NewConnector returns a Connector with no sessions.
func NewConnector(settings Settings) *Connector {
	settings.SyncPeriod = cmp.Or(settings.SyncPeriod, 10*time.Minute)
	settings.PollInterval = cmp.Or(settings.PollInterval, 10*time.Second)
	settings.RateFactor = cmp.Or(settings.RateFactor, 1)
	if settings.Clock == nil {
		settings.Clock = clock.RealClock{}
	}
	return &Connector{settings: settings, sessions: map[sessionKey]*Session{}, throttles: map[string]*throttle{}}
}

// Session is one identity's access to one subscription.
//
// SDK clients built from SubscriptionID, Credential and Options are throttled, never retry, fail
// with an *Error, and have their long-running writes remembered for Operation.
type Session struct {
	// SubscriptionID is in lower case.
	SubscriptionID string
	TenantID       string
	Cloud          infrav1.CloudName
	Credential     azcore.TokenCredential
	Options        *arm.ClientOptions

	settings    Settings
	fingerprint [sha256.Size]byte
	endpoint    string
	pipeline    runtime.Pipeline
	ledger      *ledger
	throttle    *throttle
	collections *SharedReads[collection]
	progress    *SharedReads[progress]
	shared      sync.Map
}

// Check reports whether an identity's credentials can be loaded. It calls nothing.
func (c *Connector) Check(identity Identity) error {
	_, _, err := c.signIn(identity)
	return err
}

// Connect returns the identity's session for a subscription, and starts a new one if its credentials
// changed. It calls nothing.
func (c *Connector) Connect(identity Identity, subscriptionID string) (*Session, error) {
	encoded, err := json.Marshal(identity)
	if err != nil {
		return nil, fmt.Errorf("fingerprinting identity %s: %w", identity.Name, err)
	}
	fingerprint := sha256.Sum256(encoded)
	key := sessionKey{identity.Name, strings.ToLower(subscriptionID)}

	c.mu.Lock()
	defer c.mu.Unlock()
	previous := c.sessions[key]
	if previous != nil && previous.fingerprint == fingerprint {
		return previous, nil
	}
	credential, options, err := c.signIn(identity)
	if err != nil {
		return nil, err
	}
	if c.throttles[key.subscription] == nil {
		c.throttles[key.subscription] = newThrottle(c.settings.RateFactor, c.settings.Clock)
	}
	session := &Session{
		SubscriptionID: key.subscription,
		TenantID:       strings.ToLower(string(identity.Spec.TenantID)),
		Cloud:          cmp.Or(identity.Spec.Cloud.Name, infrav1.PublicCloud),
		Credential:     credential,
		settings:       c.settings,
		fingerprint:    fingerprint,
		endpoint:       strings.TrimSuffix(options.Cloud.Services[cloud.ResourceManager].Endpoint, "/"),
		ledger:         newLedger(c.settings),
		throttle:       c.throttles[key.subscription],
	}
	session.collections = NewSharedReads[collection](session, c.settings.SyncPeriod)
	session.progress = NewSharedReads[progress](session, c.settings.SyncPeriod)
	if previous != nil && previous.endpoint == session.endpoint {
		session.ledger = previous.ledger
	}
	options.PerCallPolicies = []policy.Policy{callPolicy{session: session}}
	session.Options = &arm.ClientOptions{ClientOptions: options, DisableRPRegistration: true}
	client, err := arm.NewClient("capstan", "v1.0.0", credential, session.Options)
	if err != nil {
		return nil, fmt.Errorf("building the Resource Manager client: %w", err)
	}
	session.pipeline = client.Pipeline()
	c.sessions[key] = session
	return session, nil
}

// Forget drops the sessions, and so the credentials, of a deleted identity.
func (c *Connector) Forget(identityName string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.sessions {
		if key.identity == identityName {
			delete(c.sessions, key)
		}
	}
}

func (c *Connector) signIn(identity Identity) (azcore.TokenCredential, azcore.ClientOptions, error) {
	options := azcore.ClientOptions{
		Cloud:     identity.cloud(),
		Transport: c.settings.Transport,
		Telemetry: policy.TelemetryOptions{ApplicationID: "capstan"},
		// A retry would sleep inside a reconcile. The work queue retries instead.
		Retry: policy.RetryOptions{MaxRetries: -1},
	}
	if c.settings.ReadOnly {
		options.Retry = policy.RetryOptions{}
	}
	if options.Transport == nil {
		httpClient, err := newHTTPClient(identity.Spec.Cloud.CABundle)
		if err != nil {
			return nil, options, err
		}
		options.Transport = httpClient
	}
	credential, err := newCredential(identity, c.settings, options)
	if err != nil {
		return nil, options, err
	}
	return explainedCredential{inner: credential, identity: identity}, options, nil
}

// Shared returns the session's one value of type T, usually a client with its inventories, and builds it on first use.
func Shared[T any](session *Session, build func(*Session) (T, error)) (T, error) {
	once, _ := session.shared.LoadOrStore(reflect.TypeFor[T](), sync.OnceValues(func() (T, error) { return build(session) }))
	return once.(func() (T, error))() //nolint:forcetypeassert // The key is the type.
}

// Token returns a bearer token for a scope other than Resource Manager's, and when it expires.
func (s *Session) Token(ctx context.Context, scope string) (string, time.Time, error) {
	token, err := s.Credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
	return token.Token, token.ExpiresOn, err
}

// Endpoint is the URL of Resource Manager, with no trailing slash.
func (s *Session) Endpoint() string { return s.endpoint }

// Now is the time on the session's clock.
func (s *Session) Now() time.Time { return s.settings.Clock.Now() }
