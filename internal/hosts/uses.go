package hosts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// NewUses returns what the grants must allow for a write, whatever the object's kind, class or parents. That is all that
// the object uses and its old self, which may be nil, did not. So an object that is outside its grants stays editable, as
// long as it takes its hosts to no other place.
func (r Rules) NewUses(old, o *Object) []domains.Use { return r.usesSince(r, old, o) }

// usesSince is NewUses for an old self under earlier rules.
func (r Rules) usesSince(earlier Rules, old, o *Object) []domains.Use {
	all := r.uses(o)
	if old == nil || r.Classes.group(old.Class) != r.Classes.group(o.Class) || !isSubset(r.AllParents(o), earlier.AllParents(old)) ||
		old.providesOnly() && !o.providesOnly() {
		return all
	}
	type source struct{ host, reason string }
	had := map[source]domains.Use{}
	for _, use := range earlier.uses(old) {
		had[source{use.Host, use.Reason}] = use
	}
	var added []domains.Use
	for _, use := range all {
		if before, known := had[source{use.Host, use.Reason}]; known {
			use.Paths = lists.Without(use.Paths, func(path string) bool { return contains(before.Paths, path) })
			use.Need = domains.IfSplitByPath
		}
		if use.Paths != nil {
			added = append(added, use)
		}
	}
	return added
}

// uses returns all that an object does with hosts. The paths of each use are sorted.
func (r Rules) uses(o *Object) (all []domains.Use) {
	if r.isPlatforms(o) {
		return nil
	}
	everyPath, paths := []string{domains.EveryPath}, o.pathsByHost()
	add := func(use domains.Use) {
		switch {
		case o.reach == wholeHost:
			use.Paths = everyPath
		case o.reach == hostSettings && !contains(use.Paths, "/"), use.Paths == nil:
			use.Paths = lists.Set(append([]string{"/"}, use.Paths...))
		}
		all = append(all, use)
	}
	for _, host := range o.AllHosts() {
		use := domains.Use{Host: host, Paths: paths.on(host)}
		if r.isGenerated(o, host) {
			use.Need = domains.IfGrantedByName
		} else if index.IsWildcard(host) && r.MayBePlatforms(o) {
			use.Need = domains.IfGranted
		}
		add(use)
	}
	var inherited []string
	for host := range r.inherited(o, "", "") {
		inherited = append(inherited, host)
	}
	for _, host := range sortedSet(inherited) {
		use := domains.Use{Host: host, Paths: paths.on(host), Reason: "it gets a listener's host"}
		if index.IsWildcard(host) {
			use.Need = domains.IfGranted
		}
		if o.route != nil { // Istio does not sort its matches with those of the routes that name the host
			use.Paths = lists.Set(lists.Map(use.Paths, func(path string) string { return strings.TrimSuffix(path, "/") + "/*" }))
		}
		add(use)
	}
	for _, host := range o.borrowed() {
		if servers := r.servers(o, host); servers != nil {
			oldest := slices.MinFunc(servers, OldestFirst)
			add(domains.Use{Host: host, Reason: "spec.tls would replace the certificate of " + oldest.String()})
		}
	}
	names, hasOther := splitNames(strings.ReplaceAll(o.rare().dnsNames, " ", "")) // so external-dns reads it
	for _, name := range names {
		all = append(all, domains.Use{Host: name, Paths: everyPath, Reason: "its annotation for external-dns asks for a DNS record"})
	}
	if unbounded := o.rare().unbounded; unbounded != "" || hasOther {
		const unreadable = "its annotation for external-dns is too long or is no list of names, and so may stand for any host"
		all = append(all, domains.Use{Host: index.AnyHost, Paths: everyPath, Reason: cmp.Or(unbounded, unreadable)})
	}
	return all
}

// borrowed returns the wildcards that only say which certificate an Ingress's hosts are to use.
func (o *Object) borrowed() []string { return lists.Without(o.rare().certified, o.HasHost) }

func borrowersOf(wildcard string) Parent { return newParent(wildcardParent, "", wildcard) }

// servers returns the objects of other namespaces that serve a wildcard which an object borrows.
func (r Rules) servers(borrower *Object, wildcard string) []*Object {
	stored := r.Cluster.Index()
	found := stored.Naming(wildcard)
	if stored.Large != nil {
		found = slices.Concat(found, stored.Large())
	}
	return lists.Where(found, func(o *Object) bool {
		return o.Namespace != borrower.Namespace && o.HasHost(wildcard) && !o.providesOnly() && !contains(o.rare().certified, wildcard)
	})
}
