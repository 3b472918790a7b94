package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Picture is a cluster at one moment. Trace and Exposures both read it through the methods in this file,
// so they agree.
type Picture struct {
	// Policies has what each comes to, by "namespace/name".
	Policies map[string]*Settled

	resolver *auth.Resolver
	// gateways is sorted, and includes those that do not count.
	gateways []*routing.Gateway
	// rules has those that are in force, under each of their hosts, and applying the answers of rulesFor.
	rules     map[place][]storedRule
	applying  map[place]ruleSet
	summaries map[*generated.AuthConfig]spec.Summary
}

// place is a host on a Gateway, and on a port unless that is 0.
type place struct {
	gateway, host string
	port          int32
}

type storedRule struct {
	generated.Rule
	policy   *generated.AuthorizationPolicy
	owner    string
	position int
}

type ruleSet struct{ send, deny []storedRule }

// Picture returns the cluster as it is once nothing is left to write.
func (m *Memory) Picture() *Picture { return m.picture(m.Settle(), m.Resolver(), &m.generated) }

// StoredPicture returns the cluster with the generated objects that have been put, whatever is left to write.
// settled is what Settle has returned.
func (m *Memory) StoredPicture(settled map[string]*Settled) *Picture {
	objects := m.Objects()
	objects.Stored, objects.Policies = m.stored.readers(), &m.given
	return m.picture(settled, auth.NewResolver(objects, m.options), &m.stored)
}

func (m *Memory) picture(policies map[string]*Settled, r *auth.Resolver, objects *generatedTables) *Picture {
	p := &Picture{
		Policies: policies, resolver: r,
		rules: map[place][]storedRule{}, applying: map[place]ruleSet{}, summaries: map[*generated.AuthConfig]spec.Summary{},
	}
	for _, g := range m.gateways.All() {
		p.gateways = append(p.gateways, p.resolver.Topology.Gateway(g.NamespacedName()))
	}
	slices.SortFunc(p.gateways, (*routing.Gateway).Compare)
	for _, policy := range objects.authorizations.All() {
		if policy.Owner.Name == "" || !policy.InForce() {
			continue
		}
		for i, rule := range policy.Spec.Rules {
			hosts := rule.Operation().PlainHosts()
			if len(rule.Operation().Hosts) == 0 {
				hosts = index.Hosts{index.AnyHost}
			}
			for _, host := range hosts {
				at := place{gateway: policy.Gateway().String(), host: host}
				p.rules[at] = append(p.rules[at], storedRule{rule, policy, policy.Owner.String(), i})
			}
		}
	}
	return p
}

// rulesFor returns the rules for a Host header on a port, sorted by their policies.
func (p *Picture) rulesFor(g *routing.Gateway, header string, port int32) ruleSet {
	at := place{g.ID(), strings.ToLower(header), port}
	set, known := p.applying[at]
	if known {
		return set
	}
	name, _, _ := strings.Cut(at.host, ":")
	var all []storedRule
	for _, host := range index.HostsOf(index.HostAndWider(at.host), index.HostAndWider(name)) {
		all = append(all, p.rules[place{gateway: at.gateway, host: host}]...)
	}
	slices.SortFunc(all, func(a, b storedRule) int {
		return cmp.Or(cmp.Compare(a.owner, b.owner), cmp.Compare(a.policy.Name, b.policy.Name), a.position-b.position)
	})
	for _, r := range slices.CompactFunc(all, func(a, b storedRule) bool { return a.policy == b.policy && a.position == b.position }) {
		switch {
		case !r.Operation().Reaches(header, port):
		case r.policy.Notes.Denies:
			set.deny = append(set.deny, r)
		default:
			set.send = append(set.send, r)
		}
	}
	p.applying[at] = set
	return set
}

// makesHostsPlain reports whether our filter does so on a Gateway, or the flags say that the gateways do.
func (p *Picture) makesHostsPlain(g *routing.Gateway) bool {
	options := p.resolver.Options
	return p.resolver.FilterOf(g.NamespacedName()).MakesHostsPlain() || !options.PlainHosts && !options.GatewayFilter
}

// Judge is an AuthConfig that may judge a request.
type Judge struct {
	generated.Lookup
	// Summary is that of the scheme that is stored.
	spec.Summary
	// Policy is nil if the AuthConfig has none.
	Policy *Settled
}

func (p *Picture) judge(l generated.Lookup) Judge {
	summary, known := p.summaries[l.Config]
	if !known {
		summary = spec.Summarize(generated.WithoutGuard(l.Config.Scheme))
		p.summaries[l.Config] = summary
	}
	return Judge{l, summary, p.Policies[l.Config.Owner.String()]}
}

// Access says who gets past the judge.
func (j Judge) Access() Access {
	switch {
	case j.Config.Ours() && len(j.Methods) == 0, j.Credential == spec.NoRequest:
		return Anonymous
	case j.Credential == spec.SomeRequests:
		return PartlyOpen
	// The scheme of a foreign AuthConfig is not read, and in a broken one an earlier scheme may be judging.
	case !j.Config.Ours() || j.Config.Broken():
		return Unknown
	}
	return Checked
}

// byAccess puts the weakest first, and anonymous before what is only partly so.
func byAccess(a, b Judge) int {
	return cmp.Or(cmp.Compare(a.Credential, b.Credential), cmp.Compare(a.Access(), b.Access()))
}

// judges returns the AuthConfigs that may get a request and do not deny it, the weakest first, and the first
// that would deny it. An empty path stands for any.
func (p *Picture) judges(key, header, path string) (judges []Judge, guard *generated.AuthConfig) {
	for _, l := range p.resolver.Lookups(cmp.Or(key, header)) {
		if judge := p.judge(l); l.Config.Admits(key, header, path) && !judge.DeniesAll {
			judges = append(judges, judge)
		} else {
			guard = cmp.Or(guard, l.Config)
		}
		if l.Answers() {
			break
		}
	}
	slices.SortStableFunc(judges, byAccess)
	return judges, guard
}

// Guard returns the AuthConfig for a host, or for the narrowest wildcard over it. With none it is zero.
func (p *Picture) Guard(host string) Judge {
	covering := lists.Where(p.resolver.Lookups(host), func(l generated.Lookup) bool { return index.HostCovers(l.Host, host) })
	if len(covering) == 0 {
		return Judge{}
	}
	return p.judge(covering[0])
}
