package grants

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/domains"
)

// user is one namespace's use of a host.
type user struct {
	namespace string
	domains.Use
	// listens says that it is a listener's, which needs the whole host and serves no request of its own.
	listens bool
}

// node is a domain, with the uses of that very name and of the wildcard under it.
type node struct {
	name     string
	users    []user
	children map[string]*node
	// teams are the namespaces that use anything at or below it.
	teams sets.Set[string]
}

func newNode(name string) *node {
	return &node{name: name, children: map[string]*node{}, teams: sets.New[string]()}
}

func (n *node) add(u user) {
	for _, label := range slices.Backward(strings.Split(strings.TrimPrefix(u.Host, "*."), ".")) {
		if n.children[label] == nil {
			n.children[label] = newNode(strings.TrimSuffix(label+"."+n.name, "."))
		}
		n = n.children[label]
		n.teams.Insert(u.namespace)
	}
	n.users = append(n.users, u)
}

// proposer walks the tree from the top. The longest granted domain decides, so a name needs a grant only
// if the one above it is not right for it.
type proposer struct {
	existing domains.Rules
	grants   []report.Proposal
}

// visit takes the only namespace that the proposal above a node is for. That is "" if it is for several, and
// covered is false if there is no such proposal.
func (p *proposer) visit(n *node, owner string, covered bool) {
	needs := func(u user) bool { return u.Need == domains.Always || u.Need == domains.IfGranted && covered }
	stranger := func(u user) bool { return u.namespace != owner }
	teams := sets.List(n.teams)
	switch {
	case len(p.existing.Deciding("*."+n.name)) > 0:
		return
	case len(p.existing.Deciding(n.name)) > 0: // an exact grant leaves the names below it
	case n.name == "" || isPublicSuffix(n.name):
	case slices.ContainsFunc(n.users, needs) && slices.ContainsFunc(n.users, stranger):
		owner, covered = p.grantUsed(n), true
	case len(teams) == 1 && teams[0] != owner && len(n.children) > 1 && mayGather(n.name) && n.needsGrant():
		p.grants = append(p.grants, report.Proposal{Domain: n.name, Namespaces: teams})
		owner, covered = teams[0], true
	}
	for _, label := range slices.Sorted(maps.Keys(n.children)) {
		p.visit(n.children[label], owner, covered)
	}
}

// needsGrant reports whether any use at or below the node asks for its host.
func (n *node) needsGrant() bool {
	return slices.ContainsFunc(n.users, func(u user) bool { return u.Need == domains.Always }) ||
		slices.ContainsFunc(slices.Collect(maps.Values(n.children)), (*node).needsGrant)
}

// grantUsed proposes grants for a name that objects use, and returns its namespace if it has just one.
func (p *proposer) grantUsed(n *node) (owner string) {
	all, serving := sets.New[string](), sets.New[string]()
	for _, u := range n.users {
		all.Insert(u.namespace)
		if !u.listens {
			serving.Insert(u.namespace)
		}
	}
	grant := report.Proposal{Domain: n.name, Namespaces: sets.List(all)}
	if len(serving) > 1 {
		if split := splitByPath(n); split != nil {
			p.grants = append(p.grants, split...)
			return ""
		}
		grant.Decide = "several namespaces serve this host, and their paths cannot be told apart; " +
			"keep one of them, or add shared: true if they trust each other"
	} else if len(n.teams) > len(all) {
		grant.Decide = "other namespaces have names below this one, and every new name below it would be this grant's; " +
			"see that this is meant"
	}
	p.grants = append(p.grants, grant)
	if len(all) > 1 {
		return ""
	}
	return grant.Namespaces[0]
}

// splitByPath returns a grant for each namespace that serves a name, or nil unless each path is one namespace's.
func splitByPath(n *node) []report.Proposal {
	owners, listeners := map[string]string{}, sets.New[string]()
	for _, u := range n.users {
		if u.listens {
			listeners.Insert(u.namespace)
			continue
		}
		for _, path := range u.Paths {
			path = cmp.Or(strings.TrimSuffix(path, "/"), "/")
			if !domains.IsPathPrefix(path) || owners[path] != "" && owners[path] != u.namespace {
				return nil
			}
			owners[path] = u.namespace
		}
	}
	paths := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(owners)) {
		if ownerAbove(path, owners) != owners[path] {
			paths[owners[path]] = append(paths[owners[path]], path)
		}
	}
	var grants []report.Proposal
	for _, namespace := range slices.Sorted(maps.Keys(paths)) {
		grants = append(grants, report.Proposal{
			Name: n.name + "-" + namespace, Domain: n.name, Namespaces: sets.List(listeners.Clone().Insert(namespace)),
			Paths: paths[namespace],
		})
	}
	if len(listeners) > 0 && owners["/"] == "" {
		grants = append(grants, report.Proposal{Domain: n.name, Namespaces: sets.List(listeners)})
	}
	return grants
}

// ownerAbove returns the namespace that has the longest prefix of a path, other than the path itself.
func ownerAbove(path string, owners map[string]string) string {
	for path != "/" {
		path = path[:max(strings.LastIndexByte(path, '/'), 1)]
		if owner := owners[path]; owner != "" {
			return owner
		}
	}
	return ""
}
