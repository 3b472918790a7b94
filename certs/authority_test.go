package certs

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
)

const testLifetime = 30 * 24 * time.Hour

// world is a Cluster in memory, with one clock for all its replicas.
type world struct {
	now    time.Time
	secret *corev1.Secret
	bundle []byte
	// loaded is the bundle that the API server uses, which is the stored one a step later.
	loaded     []byte
	down       error
	bundleFail error
}

func newWorld() *world { return &world{now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)} }

func (w *world) ReadSecret(context.Context) (*corev1.Secret, error) {
	return w.secret.DeepCopy(), w.down
}

func (w *world) WriteSecret(_ context.Context, secret *corev1.Secret) error {
	w.secret = secret
	return nil
}

func (w *world) ReadWebhookConfigs(context.Context) ([]*index.WebhookConfig, error) {
	config := &index.WebhookConfig{Webhooks: make([]index.Webhook, 1)}
	config.Webhooks[0].ClientConfig.CABundle = w.bundle
	return []*index.WebhookConfig{config}, w.down
}

func (w *world) WriteBundle(_ context.Context, _ *index.WebhookConfig, bundle []byte) error {
	if w.bundleFail == nil {
		w.bundle = bundle
	}
	return w.bundleFail
}

// replica is an Authority with the time at which it asked to be called.
type replica struct {
	*Authority
	due time.Time
	w   *world
}

func (w *world) start() *replica {
	r := &replica{Authority: NewAuthority(w, []string{"hostwarden.svc", "127.0.0.1"}, testLifetime, func() time.Time { return w.now }), w: w}
	r.sync()
	return r
}

func (r *replica) sync() {
	again, _ := r.Sync(klog.NewContext(context.Background(), klog.Logger{}))
	r.due = r.w.now.Add(again)
}

func (r *replica) handshake(bundle []byte) error {
	leaf, err := r.Certificate()
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	_, err = leaf.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "hostwarden.svc", CurrentTime: r.w.now})
	return errors.Join(err, leaf.Leaf.VerifyHostname("127.0.0.1"))
}

func TestNoHandshakeFailsThroughRenewalsAndLostSecrets(t *testing.T) {
	for seed := range uint64(3) {
		random, w := rand.New(rand.NewPCG(seed, 0)), newWorld()
		replicas := []*replica{w.start(), w.start(), w.start()}
		issuers := map[string]bool{}
		for end := w.now.Add(3 * testLifetime); w.now.Before(end); {
			w.loaded = w.bundle
			// Days pass at a stride, and the moments after a change second by second.
			next := replicas[random.IntN(len(replicas))]
			if !slices.ContainsFunc(replicas, func(r *replica) bool { return !r.issuer.Leaf.Equal(r.published.Leaf) }) {
				w.now = w.now.Add(time.Duration(random.IntN(72)) * time.Hour)
			}
			w.now = w.now.Add(4 * time.Second)
			if random.IntN(25) == 0 {
				w.secret = []*corev1.Secret{nil, {Data: map[string][]byte{"tls.crt": []byte("junk")}}}[random.IntN(2)]
			}
			before := w.secret
			next.sync()
			for i, r := range replicas {
				if w.secret != before || !r.due.After(w.now) {
					r.sync()
				}
				if err := errors.Join(r.handshake(w.bundle), r.handshake(w.loaded)); err != nil {
					t.Fatalf("seed %d: replica %d at %s: %v", seed, i, w.now, err)
				}
				issuers[r.issuer.Leaf.Subject.CommonName] = true
			}
		}
		if len(issuers) < 4 || len(parseCerts(w.bundle)) > 3 {
			t.Errorf("seed %d: %d CAs were used, and the bundle has %d", seed, len(issuers), len(parseCerts(w.bundle)))
		}
	}
}

func TestALostCAIsDistrustedAfterItsGrace(t *testing.T) {
	w := newWorld()
	r := w.start()
	old := w.bundle
	w.secret = nil
	for r.sync(); bytes.Contains(w.bundle, old); r.sync() {
		if w.now = r.due; w.now.Sub(newWorld().now) > lostCAGrace {
			t.Fatal("the old CA is still trusted")
		}
	}
	if err := r.handshake(w.bundle); err != nil {
		t.Error(err)
	}
}

func TestAnUnpublishedCAIsNotUsed(t *testing.T) {
	w := newWorld()
	running := w.start()
	w.bundleFail, w.now = errors.New("missing permission"), w.now.Add(testLifetime*3/4)
	for range 3 {
		running.sync()
		w.now = w.now.Add(time.Hour)
	}
	if err := running.handshake(w.bundle); err != nil {
		t.Error(err)
	}
	if _, err := w.start().Certificate(); fmt.Sprint(err) != "waiting for the CA: missing permission" {
		t.Errorf("a new replica has the error %v", err)
	}
}

func TestLeafRenewsWhileTheAPIServerIsAway(t *testing.T) {
	w := newWorld()
	r := w.start()
	w.down, w.now = errors.New("down"), w.now.Add(testLifetime/2)
	r.sync()
	if err := r.handshake(w.bundle); err != nil {
		t.Error(err)
	}
}

func TestSuccessor(t *testing.T) {
	w := newWorld()
	leaf, _ := w.start().Certificate()
	notCA, _ := keyring{ca: leaf}.store(nil)
	mismatched := w.secret.DeepCopy()
	mismatched.Data["tls.key"] = notCA.Data["tls.key"]
	for _, test := range []struct {
		secret *corev1.Secret
		after  time.Duration
		want   string
	}{
		{w.secret, testLifetime*2/3 - time.Second, ""},
		{w.secret, testLifetime * 2 / 3, "the CA expires at 2030-01-31T00:00:00Z"},
		{w.secret, testLifetime + time.Second, "the CA is not valid now"},
		{w.secret, -2 * backdate, "the CA is not valid now"},
		{nil, 0, "the Secret does not exist"},
		{notCA, 0, "tls.crt is not a CA"},
		{mismatched, 0, "tls.crt and tls.key are not a certificate and its key"},
	} {
		if _, reason, err := successor(test.secret, nil, w.now.Add(test.after), testLifetime); err != nil || reason != test.want {
			t.Errorf("got %q, error %v, want %q", reason, err, test.want)
		}
	}
}

// The Secret is stored data: these keys must keep their meaning, and others must survive a renewal.
func TestSecretFormat(t *testing.T) {
	w := newWorld()
	r := w.start()
	first := w.secret.Data["tls.crt"]
	w.secret.Data["other"] = []byte("kept")
	w.now = w.now.Add(testLifetime * 2 / 3)
	r.sync()
	data := w.secret.Data
	if len(data) != 5 || string(data["other"]) != "kept" || !bytes.Equal(data["retired.crt"], first) ||
		string(data["retired-until"]) != "2030-01-31T00:00:00Z" || !strings.Contains(string(data["tls.key"]), "EC PRIVATE KEY") ||
		string(w.bundle) != string(data["tls.crt"])+string(first) {
		t.Errorf("the Secret has %d keys, and retires a CA until %s", len(data), data["retired-until"])
	}
}

func FuzzKeyring(f *testing.F) {
	w := newWorld()
	w.start()
	f.Add(w.secret.Data["tls.crt"], w.secret.Data["tls.key"], w.bundle, []byte("2031-01-01T00:00:00Z"))
	f.Fuzz(func(t *testing.T, crt, key, retired, until []byte) {
		w := newWorld()
		w.secret = &corev1.Secret{Data: map[string][]byte{"tls.crt": crt, "tls.key": key, retiredKey: retired, retiredUntilKey: until}}
		if err := w.start().handshake(w.bundle); err != nil {
			t.Errorf("the Secret was not repaired: %v", err)
		}
	})
}
