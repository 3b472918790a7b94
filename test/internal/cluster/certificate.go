package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// ServiceName is the name that the API server expects in hostwarden's certificate.
const ServiceName = "hostwarden." + Namespace + ".svc"

// SelfSigned returns, as PEM, a certificate for a server or a client that is its own authority.
func SelfSigned(name string) (crt, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	parsed, err := cert.NewSelfSignedCACert(cert.Config{CommonName: name}, private)
	if err != nil {
		return nil, nil, err
	}
	crt, crtErr := cert.EncodeCertificates(parsed)
	key, keyErr := keyutil.MarshalPrivateKeyToPEM(private)
	return crt, key, errors.Join(crtErr, keyErr)
}
