package auth

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
)

// Options holds the flags that generation depends on.
type Options struct {
	spec.Options
	// Provider is the Istio extension provider that leads to Authorino.
	Provider string
	// Gateways holds "namespace" or "namespace/name" of those that count. With none, all do.
	Gateways []string
	// ConfigLabels go on every AuthConfig.
	ConfigLabels map[string]string
	// AllowCatchAllHost admits a policy for the host "*", and lets its AuthConfig list that.
	AllowCatchAllHost bool
}

// Counts reports whether policies take effect on a Gateway.
func (o Options) Counts(gateway types.NamespacedName) bool {
	return len(o.Gateways) == 0 || slices.Contains(o.Gateways, gateway.Namespace) || slices.Contains(o.Gateways, gateway.String())
}

// CheckProvider says why Istio would refuse the name of an extension provider.
func CheckProvider(name string) error {
	if validation.IsDNS1123Label(name) != nil {
		return fmt.Errorf("%q is not a DNS label, so Istio would refuse every AuthorizationPolicy; "+
			"use at most 63 lower-case letters, digits and dashes", name)
	}
	return nil
}

// CheckGateway says why an entry of Options.Gateways could match no Gateway.
func CheckGateway(entry string) error {
	namespace, name, named := strings.Cut(entry, "/")
	if validation.IsDNS1123Label(namespace) != nil || named && validation.IsDNS1123Subdomain(name) != nil {
		return fmt.Errorf("%q is neither a namespace nor namespace/name", entry)
	}
	return nil
}

// ParseConfigLabels reads a list such as "shard=a,tier=edge".
func ParseConfigLabels(list string) (map[string]string, error) {
	set, err := labels.ConvertSelectorToLabelsMap(list)
	switch {
	case err != nil:
		return nil, fmt.Errorf("write key=value, separated by commas: %w", err)
	case set.Has(generated.ManagedByLabel):
		return nil, fmt.Errorf("%s marks hostwarden's own objects, and cannot be set", generated.ManagedByLabel)
	}
	return set, nil
}
