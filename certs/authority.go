package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
)

// Cluster is where the replicas meet. Reads are live, and writes are conditional on the version read.
type Cluster interface {
	// ReadSecret returns nil if there is no CA Secret.
	ReadSecret(ctx context.Context) (*corev1.Secret, error)
	WriteSecret(ctx context.Context, secret *corev1.Secret) error
	// ReadWebhookConfigs returns those of ours that exist.
	ReadWebhookConfigs(ctx context.Context) ([]*index.WebhookConfig, error)
	WriteBundle(ctx context.Context, config *index.WebhookConfig, bundle []byte) error
}

// Authority keeps the shared CA, the webhook configurations' bundles and this replica's leaf.
type Authority struct {
	cluster Cluster
	hosts   []string
	// lifetime is that of a CA; a leaf has a third of it.
	lifetime time.Duration
	now      func() time.Time

	// These belong to Sync. issuer signs our leaves, and published is the CA that the bundles have
	// been seen to hold since publishedAt.
	issuer, published *tls.Certificate
	publishedAt       time.Time
	renewLeafAt       time.Time

	// mu guards leaf, and problem, which is why the latest Sync failed.
	mu      sync.Mutex
	leaf    *tls.Certificate
	problem error
}

// NewAuthority returns an Authority with no certificate until Sync has succeeded.
func NewAuthority(cluster Cluster, hosts []string, lifetime time.Duration, now func() time.Time) *Authority {
	return &Authority{cluster: cluster, hosts: hosts, lifetime: lifetime, now: now}
}

// Certificate returns the serving certificate, or what it is waiting for.
func (a *Authority) Certificate() (*tls.Certificate, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.leaf != nil && a.now().Before(a.leaf.Leaf.NotAfter):
		return a.leaf, nil
	case a.problem != nil:
		return nil, fmt.Errorf("waiting for the CA: %w", a.problem)
	default:
		return nil, errors.New("waiting for the CA")
	}
}

// Sync does whatever is due, and returns when to call it again. It must also be called when the
// Secret or a webhook configuration changes, and never twice at once.
func (a *Authority) Sync(ctx context.Context) (time.Duration, error) {
	next, err := a.syncCA(ctx)
	// A leaf is renewed from memory, also while the API server is away.
	err = errors.Join(err, a.syncLeaf(ctx))
	a.mu.Lock()
	defer a.mu.Unlock()
	a.problem = err
	if a.leaf != nil {
		next = earliest(next, a.renewLeafAt)
	}
	return next.Sub(a.now()), err
}

func (a *Authority) syncCA(ctx context.Context) (next time.Time, err error) {
	// Timers stand still while a machine is suspended, so do not trust one for months.
	next = a.now().Add(10 * time.Minute)
	// The configurations are read first. A bundle made from an outdated Secret then either loses its
	// conditional write, or is overwritten by the replica that changed the Secret.
	configs, err := a.cluster.ReadWebhookConfigs(ctx)
	if err != nil {
		return next, err
	}
	k, err := a.syncSecret(ctx, configs)
	if err != nil {
		return next, err
	}
	if err := a.publish(ctx, configs, k); err != nil {
		return next, err
	}
	next = earliest(next, k.renewAt(a.lifetime))
	if len(k.retired) > 0 {
		next = earliest(next, k.retiredUntil)
	}
	if a.issuer != nil && a.issuer.Leaf.Equal(k.ca.Leaf) {
		return next, nil
	}
	// While our leaf is trusted there is time for every API server to load the new bundle.
	if a.issuer != nil && slices.ContainsFunc(k.retired, a.issuer.Leaf.Equal) {
		if switchAt := a.publishedAt.Add(min(10*time.Second, a.lifetime/12)); a.now().Before(switchAt) {
			return earliest(next, switchAt), nil
		}
	}
	a.issuer, a.renewLeafAt = k.ca, time.Time{}
	return next, nil
}

func (a *Authority) syncSecret(ctx context.Context, configs []*index.WebhookConfig) (keyring, error) {
	secret, err := a.cluster.ReadSecret(ctx)
	if err != nil {
		return keyring{}, err
	}
	var inUse []*x509.Certificate
	if a.issuer != nil {
		inUse = append(inUse, a.issuer.Leaf)
	}
	for _, config := range configs {
		for _, hook := range config.Webhooks {
			inUse = append(inUse, parseCerts(hook.ClientConfig.CABundle)...)
		}
	}
	k, reason, err := successor(secret, inUse, a.now(), a.lifetime)
	if err != nil || reason == "" {
		return k, err
	}
	secret, err = k.store(secret)
	if err != nil {
		return k, err
	}
	if err := a.cluster.WriteSecret(ctx, secret); err != nil {
		return k, err
	}
	klog.FromContext(ctx).Info("Created a CA", "reason", reason, "ca", k.ca.Leaf.Subject.CommonName, "expires", k.ca.Leaf.NotAfter)
	return k, nil
}

// publish makes every bundle hold exactly the keyring's CAs.
func (a *Authority) publish(ctx context.Context, configs []*index.WebhookConfig, k keyring) error {
	bundle := encodeCerts(k.trusted()...)
	for _, config := range configs {
		if !slices.ContainsFunc(config.Webhooks, func(h index.Webhook) bool { return !bytes.Equal(h.ClientConfig.CABundle, bundle) }) {
			continue
		}
		a.published = nil
		if err := a.cluster.WriteBundle(ctx, config, bundle); err != nil {
			return err
		}
		klog.FromContext(ctx).V(2).Info("Wrote the caBundle", "kind", config.Kind, "name", config.Name, "cas", len(k.trusted()))
	}
	if a.published == nil || !a.published.Leaf.Equal(k.ca.Leaf) {
		a.published, a.publishedAt = k.ca, a.now()
	}
	return nil
}

func (a *Authority) syncLeaf(ctx context.Context) error {
	now := a.now()
	if a.issuer == nil || now.Before(a.renewLeafAt) {
		return nil
	}
	lifetime := a.lifetime / 3
	leaf, err := newLeaf(a.issuer, a.hosts, now, lifetime)
	if err != nil {
		return fmt.Errorf("issuing the serving certificate: %w", err)
	}
	a.renewLeafAt = now.Add(lifetime / 2)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.leaf = leaf
	klog.FromContext(ctx).Info("Issued a serving certificate", "ca", leaf.Leaf.Issuer.CommonName, "expires", leaf.Leaf.NotAfter)
	return nil
}
