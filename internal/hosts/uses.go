package hosts

import (
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
)

// NewUses returns what the grants must allow for a write: all that an object uses, and its old self, which may
// be nil, did not. So an object that is outside its grants stays editable.
func (r Rules) NewUses(old, o *Object) []domains.Use {
	used := r.keys(o, uses)
	gained := sortedSet(append(OfKeys(r.Gained(old, o)), OfKeys(without(slices.Clone(used), r.keys(old, uses)))...))
	paths := o.boundingPaths()
	newPaths := paths
	if old != nil {
		had := old.boundingPaths()
		newPaths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return contains(had, path) })
	}
	var all []domains.Use
	for _, host := range OfKeys(used) {
		use := domains.Use{Host: host, Paths: paths}
		switch isNew := contains(gained, host); {
		case !isNew && len(newPaths) == 0:
			continue
		case !isNew:
			use.Paths, use.Need = newPaths, domains.IfSplitByPath
		case slices.Contains(o.rare().generated, host):
			use.Need = domains.IfGrantedByName
		case index.IsWildcard(host) && !o.HasHost(host):
			use.Need = domains.IfGranted
		}
		if !o.HasHost(host) {
			use.Inherited, use.Reason = true, "it gets a listener's host"
		}
		all = append(all, use)
	}
	type source struct{ host, reason string }
	had := map[source]bool{}
	for _, use := range r.usesBesideHosts(old) {
		had[source{use.Host, use.Reason}] = true
	}
	for _, use := range r.usesBesideHosts(o) {
		if !had[source{use.Host, use.Reason}] {
			all = append(all, use)
		}
	}
	return all
}

// usesBesideHosts returns what an object takes of names that it does not hold.
func (r Rules) usesBesideHosts(o *Object) []domains.Use {
	if o == nil || o.rarely == nil || r.isPlatforms(o) || !r.Guards(o) {
		return nil
	}
	var all []domains.Use
	add := func(host, reason string) {
		all = append(all, domains.Use{Host: host, Paths: []string{domains.EveryPath}, Reason: reason})
	}
	names, hasOther := splitNames(o.rarely.dnsNames)
	for _, name := range names {
		add(name, "annotation "+index.DNSAnnotation+" asks for a DNS record")
	}
	if hasOther {
		add(index.AnyHost, "annotation "+index.DNSAnnotation+" is too long or is no list of names, and so may stand for any host")
	}
	if o.rarely.unbounded != "" {
		add(index.AnyHost, o.rarely.unbounded)
	}
	return all
}
