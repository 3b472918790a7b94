// Package grants owns the command grants, which proposes DomainGrants from who serves what.
package grants

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/serving"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Run proposes grants for every host that no grant decides over yet.
func Run(e *offline.Estate) (*report.Grants, error) {
	if !e.Rules.Has(options.FQDN) {
		return nil, errors.New("--features leaves out fqdn, the job that enforces grants")
	}
	out := &report.Grants{Header: e.Header("grants")}
	if e.Unread.Has(offline.GrantKind) {
		out.Errors = append(out.Errors, report.Error{Message: "the DomainGrants that exist cannot be read, so a proposal could undo one"})
	}
	w := e.World(&out.Header)
	users := usersIn(w)
	layers := e.Layers(&out.Header)
	for _, layer := range layers[:len(layers)-1] {
		users = append(users, usersIn(layer.World(&report.Header{}))...)
	}
	if len(out.Errors) > 0 {
		return out, nil // a grant would strand what could not be read
	}
	p := proposer{existing: w.Hosts.Domains()}
	p.propose(users)
	for _, grant := range p.grants {
		grant.Name = freeName(w, cmp.Or(grant.Name, grant.Domain))
		g, err := index.Decode[domains.Grant](grant.Manifest())
		if err != nil {
			return nil, err
		}
		// It is found by its domain alone. An index of the domains above would grow with the square of its labels.
		w.Hosts.Grants.Put(g.NamespacedName(), g, []string{g.Domain})
		out.Grants = append(out.Grants, grant)
	}
	out.Undecided = undecided(w, users)
	return out, nil
}

func usersIn(w *offline.World) (users []user) {
	for _, o := range w.Hosts.All() {
		written := w.Objects[offline.Identity{Kind: offline.Kind(o.Kind), Namespace: o.Namespace, Name: o.Name}]
		rules := serving.Of(w, written).Rules
		solves := len(rules) > 0 && lists.All(rules, func(rule serving.Rule) bool { return index.IsChallengePath(rule.Path) })
		for _, use := range w.Hosts.Everywhere().NewUses(nil, o) {
			users = append(users, user{written, use, o.Kind.Describe().Listens, solves})
		}
	}
	return users
}

// freeName keeps a proposal from replacing another grant.
func freeName(w *offline.World, wanted string) string {
	const longest = validation.DNS1123SubdomainMaxLength - 8
	wanted = strings.TrimRight(wanted[:min(len(wanted), longest)], ".-")
	name := wanted
	for i := 2; w.Hosts.Grants.Get("", name) != nil; i++ {
		name = fmt.Sprintf("%s-%d", wanted, i)
	}
	return name
}

// undecided asks the server's own rules, with the proposals in place, what is still left to a person.
func undecided(w *offline.World, users []user) []string {
	left, asked := sets.New[string](), sets.New[string]()
	for _, u := range users {
		question := fmt.Sprint(u.Namespace, u.Use)
		if asked.Has(question) {
			continue
		}
		asked.Insert(question)
		var why string
		switch refusal := w.Hosts.Refusal(u.Namespace, u.Use); {
		case !u.isValid() && (u.IsPlaceholder() || offline.Placeholder.MatchString(u.asWritten())):
			why = fmt.Sprintf("host %q or its namespace has a placeholder; render the files first", u.asWritten())
		case refusal != "" && u.solves:
			why = fmt.Sprintf("an ACME solver for host %q would be refused; name the namespace in --platform-namespaces", u.Host)
		case refusal != "":
			why = refusal
		case u.Need == domains.Always && !u.solves && len(w.Hosts.Domains().Deciding(u.Host)) == 0:
			why = fmt.Sprintf("host %q gets no grant, since it is a public suffix or no domain at all", u.Host)
		default:
			continue
		}
		left.Insert("namespace " + u.Namespace + ": " + why)
	}
	return sets.List(left)
}

// user is one object's use of a host.
type user struct {
	*offline.Object
	domains.Use
	// listens says that it is a listener's, which needs the whole host and serves no request of its own.
	listens bool
	// solves says that it only answers ACME challenges, which is for a moment and gives no right to the host.
	solves bool
}

func (u user) domain() string { return strings.TrimPrefix(u.Host, "*.") }

func (u user) isValid() bool {
	return validation.IsDNS1123Subdomain(u.domain()) == nil && validation.IsDNS1123Label(u.Namespace) == nil
}

// asWritten returns the host in the case that its file has, so that it can be searched for.
func (u user) asWritten() string {
	for text := range strings.SplitSeq(string(u.Spec), `"`) {
		if strings.EqualFold(text, u.Host) {
			return text
		}
	}
	return u.Host
}

// node is a domain, with the uses at or below it. Those of that very name, and of the wildcard under it, come first.
type node struct {
	name  string
	users []user
}

// proposer walks the names from the top. The longest granted domain decides, so a name needs a grant only
// if the one above it is not right for it.
type proposer struct {
	existing domains.Rules
	grants   []report.Proposal
}

// propose sorts the uses by their labels from the right, so that those below each domain lie together and no tree is kept.
func (p *proposer) propose(users []user) {
	users = lists.Where(users, func(u user) bool { return u.isValid() && !u.solves && len(p.existing.Deciding(u.Host)) == 0 })
	keys := map[string]string{}
	for _, u := range users {
		labels := strings.Split(u.domain(), ".")
		slices.Reverse(labels)
		keys[u.Host] = strings.Join(labels, " ")
	}
	slices.SortFunc(users, func(a, b user) int { return strings.Compare(keys[a.Host], keys[b.Host]) })
	for _, child := range (node{users: users}).children() {
		p.visit(child, "", false)
	}
}

// own returns the uses of the node's very name.
func (n node) own() []user {
	below := slices.IndexFunc(n.users, func(u user) bool { return len(u.domain()) > len(n.name) })
	if below < 0 {
		return n.users
	}
	return n.users[:below]
}

// children returns the nodes that have one label more.
func (n node) children() (children []node) {
	for rest := n.users[len(n.own()):]; len(rest) > 0; {
		domain := rest[0].domain()
		name := domain[strings.LastIndexByte(domain[:len(domain)-len(n.name)-1], '.')+1:]
		end, _ := slices.BinarySearchFunc(rest, "."+name, func(u user, suffix string) int {
			if u.domain() == name || strings.HasSuffix(u.domain(), suffix) {
				return -1
			}
			return 1
		})
		children, rest = append(children, node{name, rest[:end]}), rest[end:]
	}
	return children
}

func namespacesOf(users []user) []string {
	return sets.List(sets.New(lists.Map(users, func(u user) string { return u.Namespace })...))
}

// visit takes the only namespace that the proposal above a node is for. That is "" if it is for several, and
// covered is false if there is no such proposal.
func (p *proposer) visit(n node, owner string, covered bool) {
	needs := func(u user) bool { return u.Need == domains.Always || u.Need == domains.IfGranted && covered }
	stranger := func(u user) bool { return u.Namespace != owner }
	own, children, proposed := n.own(), n.children(), len(p.grants)
	switch {
	case len(own) == 0 && len(children) == 1, isPublicSuffix(n.name), len(p.existing.Deciding(n.name)) > 0: // by an exact grant
	case slices.ContainsFunc(own, needs) && slices.ContainsFunc(own, stranger):
		owner, covered = p.grantUsed(n), true
	case n.isOneTeams() && len(children) > 1 && stranger(n.users[0]):
		owner, covered = n.users[0].Namespace, true
		p.grants = append(p.grants, report.Proposal{Domain: n.name, Namespaces: []string{owner}})
	}
	for i := proposed; i < len(p.grants); i++ {
		p.grants[i].Decide = cmp.Or(p.grants[i].Decide, n.doubt())
	}
	for _, child := range children {
		p.visit(child, owner, covered)
	}
}

// isOneTeams reports whether one grant may stand for all the names below the node.
func (n node) isOneTeams() bool {
	asks := func(u user) bool { return u.Need == domains.Always }
	return len(namespacesOf(n.users)) == 1 && mayGather(n.name) && slices.ContainsFunc(n.users, asks)
}

// doubt says what a person must know before the node's name is granted, if anything.
func (n node) doubt() string {
	guessed := func(u user) bool { return u.NoNamespace && u.Namespace == "default" }
	wildcard := func(u user) bool { return index.IsWildcard(u.Host) }
	switch {
	case slices.ContainsFunc(n.users, guessed):
		return "the files name no namespace for an object here, so default is a guess; render them first, or give -n"
	case mayBeRegistry(n.name) || strings.Count(n.name, ".") == 1 && lists.All(n.own(), wildcard):
		return "this name may be a public suffix, under which strangers have their domains; see that it is yours"
	}
	return ""
}

// grantUsed proposes grants for a name that objects use, and returns its namespace if it has just one.
func (p *proposer) grantUsed(n node) (owner string) {
	own := n.own()
	grant := report.Proposal{Domain: n.name, Namespaces: namespacesOf(own)}
	if len(namespacesOf(lists.Without(own, func(u user) bool { return u.listens }))) > 1 {
		if split := splitByPath(node{n.name, own}); split != nil {
			p.grants = append(p.grants, split...)
			return ""
		}
		grant.Decide = "several namespaces serve this host, and their paths cannot be told apart or are too many; " +
			"keep one of them, or add shared: true if they trust each other"
	} else if len(namespacesOf(n.users)) > len(grant.Namespaces) {
		grant.Decide = "other namespaces have names below this one, and every new name below it would be this grant's; " +
			"see that this is meant"
	}
	p.grants = append(p.grants, grant)
	if len(grant.Namespaces) > 1 {
		return ""
	}
	return grant.Namespaces[0]
}

// maxSplit bounds the paths into which a host is split, since each review reads all the grants of its host.
const maxSplit = 256

// splitByPath returns a grant for each namespace that serves a name, or nil unless each path is one namespace's.
func splitByPath(n node) []report.Proposal {
	owners, listeners := map[string]string{}, sets.New[string]()
	for _, u := range n.users {
		if u.listens {
			listeners.Insert(u.Namespace)
			continue
		}
		for _, path := range u.Paths {
			path = cmp.Or(strings.TrimSuffix(path, "/"), "/")
			if len(owners) == maxSplit || !domains.IsPathPrefix(path) || owners[path] != "" && owners[path] != u.Namespace {
				return nil
			}
			owners[path] = u.Namespace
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

// The Public Suffix List would be a sixth dependency, and is never complete. So no grant is for a name
// that the team does not use itself, unless that name is well below any registry's.

// registryLabels are those under which a country's registry hands out names, as in co.uk.
var registryLabels = strings.Fields("ac co com edu go gob gouv gov gv in k12 ltd me mil ne net nhs nom or org plc police sch web")

// hostingDomains hand out names to anyone, at any depth.
var hostingDomains = strings.Fields(`amazonaws.com appdomain.cloud appspot.com aroapp.io azure.com azurecontainerapps.io azurewebsites.net
	cloudfront.net duckdns.org fly.dev github.io gitlab.io herokuapp.com netlify.app nip.io on.aws openshiftapps.com pages.dev run.app
	sslip.io vercel.app windows.net workers.dev xip.io cluster.local`)

// isPublicSuffix reports whether a name is known to be one under which strangers have theirs.
func isPublicSuffix(name string) bool {
	labels := strings.Split(name, ".")
	underCountry := len(labels) == 2 && len(labels[1]) == 2 && slices.Contains(registryLabels, labels[0])
	return len(labels) == 1 || underCountry || slices.Contains(hostingDomains, name)
}

// mayGather reports whether one grant may be for a name that no object uses, in place of several below it.
func mayGather(name string) bool {
	_, parent, _ := strings.Cut(name, ".")
	hosted := slices.ContainsFunc(hostingDomains, func(domain string) bool { return strings.HasSuffix(name, "."+domain) })
	return parent != "" && !isPublicSuffix(parent) && !hosted && !mayBeRegistry(parent)
}

// mayBeRegistry reports whether a name is a short label under a country, which may be a registry's that we do not know.
func mayBeRegistry(name string) bool {
	labels := strings.Split(name, ".")
	return len(labels) == 2 && len(labels[1]) == 2 && len(labels[0]) <= 3
}
