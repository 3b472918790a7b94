package hosts

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
)

// These bound what one object costs the caches and a review, and make its claim fit the ledger. Each name
// counts with three bytes more.
const (
	maxHosts     = 1000
	maxHostBytes = 32 << 10
	maxParents   = 32
)

// Budget bounds the Cost of all the objects of one namespace together.
const Budget = 20_000

// Cost is the number of hosts that an object names, once for each gateway, beyond the first. How many objects a
// namespace may have is for a ResourceQuota to say. Nil costs nothing.
func (o *Object) Cost() int {
	if o == nil {
		return 0
	}
	return max(o.hostCount(), 1)*max(len(o.Parents), 1) - 1
}

// CheckSize says why a write is too large to be judged, given what its namespace has spent. old may be nil. An object
// that is too large already stays editable, as long as it gains nothing.
func (r Rules) CheckSize(old, o *Object, spent int) error {
	if !r.Guards(o) {
		return nil
	}
	namesMore := old == nil || old.Class != o.Class || !isSubset(o.Hosts, old.Hosts) || !isSubset(o.Parents, old.Parents)
	if namesMore && len(o.Parents) > maxParents {
		return fmt.Errorf("it names %d gateways, and one object may name at most %d; split it into several", len(o.Parents), maxParents)
	}
	if err := checkHosts(o.Kind, o.Hosts); namesMore && err != nil {
		return err
	}
	if more := o.Cost() - old.Cost(); more > 0 && spent+more > Budget {
		return fmt.Errorf("the objects of namespace %q would name %d hosts beyond the first of each, counting each gateway, "+
			"and may name %d; remove hosts, gateways or objects there, or use a wildcard", o.Namespace, spent+more, Budget)
	}
	if o.route != nil && o.wildcards() != nil {
		return checkHosts(o.Kind, OfKeys(r.Gained(old, o)))
	}
	return nil
}

func checkHosts(kind Kind, names []string) error {
	const maxName = validation.DNS1123SubdomainMaxLength
	size := 0
	for _, host := range names {
		size += len(host) + 3
		if len(host) <= maxName {
			continue
		}
		field := "a host"
		if kind == HTTPProxy {
			field = "spec.virtualhost.fqdn"
		}
		return fmt.Errorf("%s has %d characters, and a host name at most %d; shorten it", field, len(host), maxName)
	}
	if len(names) > maxHosts || size > maxHostBytes {
		return fmt.Errorf("its %d hosts take %d bytes, and one object may have at most %d hosts in %d bytes; split it into several",
			len(names), size, maxHosts, maxHostBytes)
	}
	return nil
}

func isSubset[S ~string](some, sorted []S) bool {
	return !slices.ContainsFunc(some, func(value S) bool { return !contains(sorted, value) })
}
