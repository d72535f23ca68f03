package azuresim

import (
	"cmp"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	audienceARM = "https://management.azure.com"
	// audienceAKS is the application that every Entra-integrated AKS API server belongs to.
	audienceAKS      = "6dae42f8-4368-4678-94ff-3960e28e3630"
	audienceExchange = "api://AzureADTokenExchange"
	// graphPath makes the audience of Microsoft Graph. Nothing is served there: Terraform only reads its token's claims.
	graphPath = "/graph"
)

// entraError is an OAuth error with its AADSTS number.
type entraError struct {
	status      int
	Error       string `json:"error"`
	Description string `json:"error_description"`
	Codes       []int  `json:"error_codes"`
}

func deny(status int, name string, number int, description string) *entraError {
	return &entraError{status, name, fmt.Sprintf("AADSTS%d: %s", number, description), []int{number}}
}

func denyClient(number int, description string) *entraError {
	return deny(http.StatusUnauthorized, "invalid_client", number, description)
}

func (d *directory) addEndpoints(mux *http.ServeMux) {
	mux.HandleFunc("GET /{tenant}/v2.0/.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		tenant := d.url + "/" + r.PathValue("tenant")
		writeJSON(w, http.StatusOK, map[string]string{
			"issuer":                 tenant + "/v2.0",
			"authorization_endpoint": tenant + "/oauth2/v2.0/authorize",
			"token_endpoint":         tenant + "/oauth2/v2.0/token",
		})
	})
	mux.HandleFunc("POST /{tenant}/oauth2/v2.0/token", func(w http.ResponseWriter, r *http.Request) {
		// A form that does not parse is refused for what it lacks.
		_ = r.ParseForm()
		token, denied := d.issueToken(r.PathValue("tenant"), r.PostForm)
		if denied != nil {
			writeJSON(w, denied.status, denied)
			return
		}
		writeJSON(w, http.StatusOK, token)
	})
}

func (d *directory) issueToken(tenant string, form url.Values) (document, *entraError) {
	d.mu.Lock()
	defer d.mu.Unlock()
	principal, found := d.principals[key(form.Get("client_id"))]
	audience := d.audienceOf(form.Get("scope"))
	switch {
	case form.Get("grant_type") != "client_credentials":
		return nil, deny(http.StatusBadRequest, "unsupported_grant_type", 70003, "Only the client_credentials grant is supported.")
	case !found || !strings.EqualFold(principal.TenantID, tenant):
		return nil, deny(http.StatusBadRequest, "unauthorized_client", 700016,
			fmt.Sprintf("Application with identifier '%s' was not found in the directory '%s'.", form.Get("client_id"), tenant))
	case audience == "":
		return nil, deny(http.StatusBadRequest, "invalid_resource", 500011, "The resource principal named in the scope was not found.")
	}
	if denied := checkCredential(principal, form); denied != nil {
		return nil, denied
	}
	seconds := cmp.Or(principal.TokenSeconds, 3600)
	expires := time.Now().Add(time.Duration(seconds) * time.Second)
	// Tokens are looked up, not verified, so the key does not matter. Clients may read the claims.
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
		"aud": audience, "exp": expires.Unix(), "tid": principal.TenantID,
		"appid": principal.ClientID, "oid": stableGUID("principal", principal.ClientID),
	}).SignedString([]byte(rand.Text()))
	if err != nil {
		return nil, deny(http.StatusInternalServerError, "server_error", 50000, err.Error())
	}
	d.grants[token] = grant{clientID: principal.ClientID, audience: audience, expires: expires}
	return document{"token_type": "Bearer", "access_token": token, "expires_in": seconds, "ext_expires_in": seconds}, nil
}

func (d *directory) audienceOf(scopes string) string {
	for scope := range strings.FieldsSeq(scopes) {
		resource, isDefault := strings.CutSuffix(scope, "/.default")
		if !isDefault {
			continue
		}
		switch strings.TrimRight(resource, "/") {
		case d.url, audienceARM, "https://management.core.windows.net":
			return audienceARM
		case audienceAKS:
			return audienceAKS
		case d.url + graphPath:
			return d.url + graphPath
		}
	}
	return ""
}

func checkCredential(principal Principal, form url.Values) *entraError {
	switch {
	case form.Get("client_assertion_type") == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer":
		return checkAssertion(principal, strings.TrimSpace(form.Get("client_assertion")))
	case form.Get("client_secret") == "":
		return denyClient(7000216, "The grant needs a client_secret or a client_assertion.")
	case form.Get("client_secret") != principal.Secret:
		return denyClient(7000215, "Invalid client secret provided.")
	case principal.SecretExpired:
		return denyClient(7000222, "The provided client secret keys are expired.")
	}
	return nil
}

func checkAssertion(principal Principal, assertion string) *entraError {
	var claims jwt.RegisteredClaims
	_, _, err := jwt.NewParser().ParseUnverified(assertion, &claims)
	switch {
	case err != nil:
		return deny(http.StatusBadRequest, "invalid_request", 50027, "The client assertion is not a JWT.")
	case claims.ExpiresAt != nil && claims.ExpiresAt.Before(time.Now()):
		return denyClient(700024, "The client assertion is not within its valid time range.")
	case strings.EqualFold(claims.Issuer, principal.ClientID):
		if !signedBy(assertion, principal.CertificatePEM) {
			return denyClient(700027, "The certificate that signed the client assertion is not registered on the application.")
		}
	case principal.FederatedIssuer == "":
		return deny(http.StatusBadRequest, "invalid_request", 70021, "No matching federated identity record found for presented assertion.")
	case claims.Issuer != principal.FederatedIssuer:
		return denyClient(700211, "No matching federated identity record found for presented assertion issuer '"+claims.Issuer+"'.")
	case claims.Subject != principal.FederatedSubject:
		return denyClient(700213, "No matching federated identity record found for presented assertion subject '"+claims.Subject+"'.")
	case !slices.Contains(claims.Audience, audienceExchange):
		return denyClient(700212, "No matching federated identity record found for presented assertion audience.")
	}
	return nil
}

func signedBy(assertion, certificatePEM string) bool {
	for block, rest := pem.Decode([]byte(certificatePEM)); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			continue
		}
		_, err = jwt.Parse(assertion, func(*jwt.Token) (any, error) { return certificate.PublicKey, nil },
			jwt.WithValidMethods([]string{"RS256", "PS256"}))
		if err == nil {
			return true
		}
	}
	return false
}
