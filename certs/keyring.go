package certs

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// The keys of the CA Secret beside tls.crt and tls.key. Any other key is left as it is.
const (
	retiredKey      = "retired.crt"
	retiredUntilKey = "retired-until"
)

const (
	// lostCAGrace is how long the CAs of a lost Secret stay trusted. Replicas need seconds to move
	// on, and whoever deleted the Secret may have done so to be rid of a leaked key.
	lostCAGrace = 10 * time.Minute
	maxRetired  = 8
)

// keyring is the content of the CA Secret.
type keyring struct {
	// ca signs new leaves.
	ca *tls.Certificate
	// retired are earlier CAs, which a replica's leaf may still come from until retiredUntil.
	retired      []*x509.Certificate
	retiredUntil time.Time
}

func readKeyring(secret *corev1.Secret, now time.Time) (keyring, error) {
	if secret == nil {
		return keyring{}, errors.New("the Secret does not exist")
	}
	ca, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	switch {
	case err != nil:
		// The cause can quote the Secret's content.
		return keyring{}, errors.New("tls.crt and tls.key are not a certificate and its key")
	case !ca.Leaf.IsCA || ca.Leaf.KeyUsage != 0 && ca.Leaf.KeyUsage&x509.KeyUsageCertSign == 0:
		return keyring{}, errors.New("tls.crt is not a CA")
	case now.Before(ca.Leaf.NotBefore) || now.After(ca.Leaf.NotAfter):
		return keyring{}, errors.New("the CA is not valid now")
	}
	k := keyring{ca: &ca}
	if until, err := time.Parse(time.RFC3339, string(secret.Data[retiredUntilKey])); err == nil && now.Before(until) {
		k.retired, k.retiredUntil = parseCerts(secret.Data[retiredKey]), until
	}
	return k, nil
}

// renewAt leaves a third of the lifetime for replicas to move to the next CA.
func (k keyring) renewAt(lifetime time.Duration) time.Time {
	return k.ca.Leaf.NotAfter.Add(-lifetime / 3)
}

// successor returns the keyring to store in place of a Secret, and why; or no reason if it can stay.
// inUse are the CAs that the API server trusts now.
func successor(secret *corev1.Secret, inUse []*x509.Certificate, now time.Time, lifetime time.Duration,
) (k keyring, reason string, err error) {
	k, unusable := readKeyring(secret, now)
	switch {
	case unusable != nil:
		k, reason = keyring{retired: inUse, retiredUntil: now.Add(lostCAGrace)}, unusable.Error()
	case !now.Before(k.renewAt(lifetime)):
		// Trusting it until it expires needs no word from the replicas: no leaf outlives it.
		k.retired, k.retiredUntil = k.trusted(), k.ca.Leaf.NotAfter
		reason = "the CA expires at " + k.retiredUntil.UTC().Format(time.RFC3339)
	default:
		return k, "", nil
	}
	var retired []*x509.Certificate
	for _, c := range k.retired {
		if now.Before(c.NotAfter) && len(retired) < maxRetired && !slices.ContainsFunc(retired, c.Equal) {
			retired = append(retired, c)
		}
	}
	k.retired = retired
	k.ca, err = newCA(now, lifetime)
	return k, reason, err
}

func (k keyring) trusted() []*x509.Certificate {
	return append([]*x509.Certificate{k.ca.Leaf}, k.retired...)
}

// store returns a copy of a Secret, or a new one, that holds the keyring.
func (k keyring) store(secret *corev1.Secret) (*corev1.Secret, error) {
	secret = secret.DeepCopy()
	if secret == nil {
		secret = &corev1.Secret{}
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	key, err := keyutil.MarshalPrivateKeyToPEM(k.ca.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("encoding the CA's key: %w", err)
	}
	secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey] = encodeCerts(k.ca.Leaf), key
	secret.Data[retiredKey] = encodeCerts(k.retired...)
	secret.Data[retiredUntilKey] = []byte(k.retiredUntil.UTC().Format(time.RFC3339))
	return secret, nil
}

// parseCerts reads a bundle. One that is damaged holds nothing worth keeping.
func parseCerts(pem []byte) []*x509.Certificate {
	certs, _ := cert.ParseCertsPEM(pem)
	return certs
}

func encodeCerts(certs ...*x509.Certificate) []byte {
	pem, _ := cert.EncodeCertificates(certs...) // it writes to memory
	return append([]byte{}, pem...)
}
