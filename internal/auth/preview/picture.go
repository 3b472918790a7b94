package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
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
	rules    map[place][]storedRule
	applying map[place]ruleSet
}

// place is a host on a Gateway, and on a port unless that is 0.
type place struct {
	gateway, host string
	port          int32
}

type storedRule struct {
	generated.Rule
	policy   *generated.AuthorizationPolicy
	position int
}

type ruleSet struct{ send, deny []storedRule }

// Picture returns the cluster as it is once nothing is left to write.
func (m *Memory) Picture() *Picture { return m.picture(m.Settle()) }

func (m *Memory) picture(policies map[string]*Settled) *Picture {
	p := &Picture{Policies: policies, resolver: m.Resolver(), rules: map[place][]storedRule{}, applying: map[place]ruleSet{}}
	for _, g := range m.gateways.All() {
		p.gateways = append(p.gateways, p.resolver.Topology.Gateway(g.NamespacedName()))
	}
	slices.SortFunc(p.gateways, (*routing.Gateway).Compare)
	for _, policy := range m.authorizations.All() {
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
				p.rules[at] = append(p.rules[at], storedRule{rule, policy, i})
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
		return cmp.Or(cmp.Compare(a.policy.Owner.String(), b.policy.Owner.String()), cmp.Compare(a.policy.Name, b.policy.Name), a.position-b.position)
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

func (p *Picture) makesHostsPlain(g *routing.Gateway) bool {
	return p.resolver.FilterOf(g.NamespacedName()) != nil
}

// keyOf returns the route key that the Gateway's filter gives to a match, or says that it turns the check off.
func (p *Picture) keyOf(g *routing.Gateway, v *routing.VirtualHost, m routing.Match) (key string, exempt bool) {
	filter := p.resolver.FilterOf(g.NamespacedName())
	if filter == nil {
		return "", false
	}
	key, patched := filter.Keys[generated.EnvoyRoute{Host: v.Host, Name: routing.RuleNames(m.Route)[m.Rule]}]
	return key, patched && key == ""
}

// Judge is an AuthConfig that may judge a request.
type Judge struct {
	generated.Lookup
	// Policy is nil if the AuthConfig has none.
	Policy *Settled
}

// judges returns the AuthConfigs that may get a request and do not deny it, and the first that would deny it.
// An empty path stands for any.
func (p *Picture) judges(key, header, path string) (judges []Judge, guard *generated.AuthConfig) {
	for _, l := range p.resolver.Lookups(cmp.Or(key, header)) {
		if l.Config.Admits(key, header, path) {
			judges = append(judges, Judge{l, p.Policies[l.Config.Owner.String()]})
		} else {
			guard = cmp.Or(guard, l.Config)
		}
		if l.Answers() {
			break
		}
	}
	return judges, guard
}

// Guard returns the AuthConfig for a host, or for the narrowest wildcard over it. With none it is zero.
func (p *Picture) Guard(host string) Judge {
	covering := lists.Where(p.resolver.Lookups(host), func(l generated.Lookup) bool { return index.HostCovers(l.Host, host) })
	if len(covering) == 0 {
		return Judge{}
	}
	return Judge{covering[0], p.Policies[covering[0].Config.Owner.String()]}
}
