//go:build traffic

package traffic

import (
	"crypto"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"
)

var (
	issuer *openIDProvider
	encode = base64.RawURLEncoding.EncodeToString
)

// openIDProvider stands where a manifest names https://sso.corp.example as an issuer.
type openIDProvider struct {
	*httptest.Server
	token string
}

func startIssuer() *openIDProvider {
	key, _ := rsa.GenerateKey(rand.Reader, 2048) // it fails only for a bad size
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		// One document serves as both the discovery page and the key set.
		_, _ = fmt.Fprintf(w, `{"issuer": "http://%s", "jwks_uri": "http://%[1]s/keys", "id_token_signing_alg_values_supported": ["RS256"],
			"keys": [{"kty": "RSA", "alg": "RS256", "use": "sig", "kid": "1", "e": "AQAB", "n": %q}]}`, r.Host, encode(key.N.Bytes()))
	}))
	claims := fmt.Appendf(nil, `{"iss":%q,"sub":"admin","exp":%d}`, server.URL, time.Now().Add(24*time.Hour).Unix())
	signed := encode([]byte(`{"alg":"RS256","kid":"1"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(signed))
	signature, _ := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	return &openIDProvider{server, signed + "." + encode(signature)}
}

// istioToken is a token for Istio's own JWT filter, signed with the made-up secret in the case that has such a filter.
func istioToken() string {
	signed := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode([]byte(`{"iss":"test","sub":"a","role":"beta"}`))
	mac := hmac.New(sha256.New, []byte("0123456789abcdef0123456789abcdef"))
	mac.Write([]byte(signed))
	return signed + "." + encode(mac.Sum(nil))
}
