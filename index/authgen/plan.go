package authgen

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

// Plan is the next writes for one policy, in the order of its fields. Once they are made, plan again:
// an AuthConfig gains hosts before requests are sent for them, and loses them only afterwards.
//
// An object to put is an update if it has a resourceVersion, and else new.
type Plan struct {
	PutConfig      *AuthConfig
	PutPolicies    []*AuthorizationPolicy
	DeletePolicies []*AuthorizationPolicy
	DeleteConfig   *AuthConfig

	// Waiting says that a write is held back until another policy's has been made.
	Waiting bool

	// taken names the foreign objects that have a name that we need.
	taken []string
	// config is our stored AuthConfig, or nil.
	config *AuthConfig
}

// Empty reports whether there is nothing to write.
func (p *Plan) Empty() bool {
	return p.PutConfig == nil && p.DeleteConfig == nil && len(p.PutPolicies)+len(p.DeletePolicies) == 0
}

type planner struct {
	Generator
	Plan
	result *Result
	stored Stored
}

// Plan compares a Result with what is stored.
func (g Generator) Plan(r *Result, stored Stored) *Plan {
	p := &planner{Generator: g, result: r, stored: stored}
	name, taken := authConfigName(r.name), false
	if p.config = stored.AuthConfig(name); p.config != nil && !p.config.Ours() {
		p.config, taken = nil, r.AuthConfig != nil
	}
	if taken {
		// The requests are sent all the same: better a 404 than an open door.
		p.taken = append(p.taken, "AuthConfig "+name.String())
	}
	if p.awaitsHolder() {
		p.Waiting = true
	} else {
		p.planPolicies()
		p.planDeletions()
	}
	if !taken {
		p.planConfig(p.Empty() && !p.Waiting)
	}
	return &p.Plan
}

// awaitsHolder reports whether the policy would send requests for a host that it has lost, before the
// winner's AuthConfig is there to judge them.
func (p *planner) awaitsHolder() bool {
	return slices.ContainsFunc(p.result.conflicts, func(c conflict) bool {
		return c.host != "" && !p.config.lists(c.host) && p.aboutToList(c.rival, c.host)
	})
}

// aboutToList reports whether a host's holder has yet to list it, and is not known to be unable to.
func (p *planner) aboutToList(holder *index.AuthPolicy, host string) bool {
	if reason := holder.Condition(index.Enforced).Reason; reason == index.ReasonNameTaken || reason == index.ReasonWriteFailed {
		return false
	}
	return !p.stored.AuthConfig(authConfigName(NameOf(&holder.Meta))).lists(host)
}

func (p *planner) planPolicies() {
	for _, want := range p.result.AuthorizationPolicies {
		have := p.stored.AuthorizationPolicy(want.NamespacedName())
		switch {
		case have == nil:
			p.PutPolicies = append(p.PutPolicies, want)
		case !have.Ours():
			p.taken = append(p.taken, "AuthorizationPolicy "+want.NamespacedName().String())
		default:
			update := *want
			update.replace(&have.Header)
			if update.spec != have.spec || !maps.Equal(update.Annotations, have.Annotations) {
				p.PutPolicies = append(p.PutPolicies, &update)
			}
		}
	}
}

func (p *planner) planDeletions() {
	for _, candidate := range p.stored.AuthorizationPolicies(ownerKey(p.result.name)) {
		if slices.ContainsFunc(p.result.AuthorizationPolicies, func(want *AuthorizationPolicy) bool {
			return want.NamespacedName() == candidate.NamespacedName()
		}) {
			continue
		}
		switch have := p.stored.AuthorizationPolicy(candidate.NamespacedName()); {
		case have == nil || have.Owner != p.result.name:
		case have.DeletionTimestamp != nil:
			p.Waiting = true // it sends requests until its finalizer goes
		default:
			p.DeletePolicies = append(p.DeletePolicies, have)
		}
	}
	slices.SortFunc(p.DeletePolicies, func(a, b *AuthorizationPolicy) int {
		return strings.Compare(a.NamespacedName().String(), b.NamespacedName().String())
	})
}

// planConfig lets hosts go only once the AuthorizationPolicies are settled.
func (p *planner) planConfig(settled bool) {
	hosts := slices.Clone(p.result.Hosts)
	if p.config != nil {
		for _, host := range p.config.Hosts {
			if slices.Contains(hosts, host) {
				continue
			}
			if !settled {
				hosts = append(hosts, host)
			} else if p.neededByOthers(host) {
				hosts, p.Waiting = append(hosts, host), true
			}
		}
	}
	switch protection := p.result.claim.protection; {
	case len(hosts) == 0:
		if p.config != nil && settled && p.config.DeletionTimestamp == nil {
			p.DeleteConfig = p.config
		}
	case protection != nil:
		want := newAuthConfig(p.result.name, protection.AuthScheme, sortedSet(hosts))
		if contested := p.contested(want.Hosts); len(contested) > 0 {
			want.Annotations[contestedAnnotation] = strings.Join(contested, ",")
		}
		if p.config != nil {
			want.Replace(p.config)
		}
		if !want.Sealed() || !slices.Equal(want.Hosts, p.config.Hosts) || !maps.Equal(want.Annotations, p.config.Annotations) {
			p.PutConfig = want
		}
	}
}

// neededByOthers reports whether dropping a host now would leave another policy's requests with a 404.
func (p *planner) neededByOthers(host string) bool {
	if heir := p.holder(host, func(q *index.AuthPolicy) bool { return NameOf(&q.Meta) != p.result.name }); heir != nil {
		return p.aboutToList(heir, host)
	}
	// With no heir, a sender is about to be changed or deleted too.
	sends := func(a *AuthorizationPolicy) bool { return a.Owner != p.result.name }
	return slices.ContainsFunc(p.stored.AuthorizationPolicies(hostKey(host)), sends) && !covers(p.result.Hosts, host) &&
		!slices.ContainsFunc(p.others(append(index.WiderHosts(host), host)...), (*AuthConfig).Ours)
}

// contested returns the hosts that Authorino may have refused for another AuthConfig's sake. Under a
// wildcard that depends on how Authorino is run, so there it takes Authorino's word.
func (p *planner) contested(hosts []string) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		refused := p.config.lists(host) && (slices.Contains(strings.Split(p.config.Annotations[contestedAnnotation], ","), host) ||
			p.config.report.reason == "HostsNotLinked" && !slices.Contains(p.config.report.hostsReady, host))
		if refused {
			return len(p.others(append(index.WiderHosts(host), host, "*."+host)...)) == 0
		}
		return len(p.others(host)) == 0
	})
}

// others returns the AuthConfigs, but for the policy's own, that list one of the hosts.
func (p *planner) others(hosts ...string) []*AuthConfig {
	var own types.NamespacedName
	if p.config != nil {
		own = p.config.NamespacedName()
	}
	var found []*AuthConfig
	for _, host := range hosts {
		found = append(found, p.stored.AuthConfigs(hostKey(host))...)
	}
	return slices.DeleteFunc(found, func(c *AuthConfig) bool { return c.NamespacedName() == own })
}
