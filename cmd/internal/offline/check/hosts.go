package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/webhook"
)

func (c *checker) prepareHosts() *job {
	h := c.Hosts
	chains := map[offline.Kind]webhook.Reviewer{}
	var plurals []string
	judges := false
	for _, k := range hosts.Kinds() {
		chains[offline.Kind(k)] = webhook.HostChain(k, h.Competition(), h, h, false)
		if h.Enforces(k) {
			plurals = append(plurals, k.Describe().Plural)
		}
		judges = judges || c.Files.Defines(offline.Kind(k))
	}
	c.omit(!c.HasLive() && judges, "hosts that live "+strings.Join(plurals, ", ")+" hold (needs --cluster)")
	c.omit(!c.HasLive() && judges && (c.Files.Defines(offline.GrantKind) || h.Rules.DenyUngranted), "live DomainGrants (needs --cluster)")
	var refused map[offline.Refused]string
	if c.Files.Defines(offline.GrantKind) {
		refused = h.AllRefused()
	}
	return &job{
		chains: chains,
		stored: c.checkGrant,
		finish: func() {
			c.omit(c.HasLive() && judges, "pending reservations (left to the webhook)")
			h.OmitUnlabelled(&c.out.Header)
			c.survey(refused)
		},
	}
}

// checkGrant refuses what the CRD's own rules would.
func (c *checker) checkGrant(d *offline.Object, _ []byte, _ webhook.Verdict) {
	if d.Kind != offline.GrantKind {
		return
	}
	if problem := c.Hosts.Grants.Get("", d.Name).Problem; problem != "" {
		c.out.Add(report.Failure, "decode", d.Describe(), problem)
		c.Hosts.Grants.Remove(types.NamespacedName{Name: d.Name})
	}
}

// survey looks at what no webhook would: the live hosts that a grant in the files strands, and clashes among objects that
// are not enforced. It takes what the live grants refused. It has a world of its own, in which nothing is refused.
func (c *checker) survey(before map[offline.Refused]string) {
	unguarded := func(o *offline.Object) bool {
		return c.Holder(o.Identity) != nil && !c.Hosts.Guards(c.Holder(o.Identity))
	}
	if !c.Files.Defines(offline.GrantKind) && !slices.ContainsFunc(c.Files.Objects, unguarded) {
		return
	}
	w := c.Estate.World(&report.Header{}) // the check proper reports what is wrong with the files
	grants := lists.Where(w.Hosts.Grants.All(), func(g *domains.Grant) bool {
		return g.Problem == "" && w.Describe(offline.GrantKind, &g.Meta).File != ""
	})
	slices.SortFunc(grants, func(a, b *domains.Grant) int { return a.CompareAge(&b.Meta) })
	w.AddGrantFaults(c.out, grants)
	if len(grants) > 0 {
		c.addStranded(w, before, grants)
	}
	c.addUnenforcedClashes(w)
}

// addStranded blames a grant in the files that decides over each host, or else any: one may have moved away from it.
func (c *checker) addStranded(w *offline.World, before map[offline.Refused]string, grants []*domains.Grant) {
	names, holders := map[*domains.Grant][]string{}, map[*domains.Grant]sets.Set[*hosts.Object]{}
	inFiles := sets.New(grants...)
	for refused := range w.Hosts.AllRefused() {
		if before[refused] != "" || w.Objects[refused.Object].InFiles() {
			continue
		}
		o, blamed := w.Holder(refused.Object), append(lists.Where(w.Hosts.Domains().Deciding(refused.Host), inFiles.Has), grants[0])[0]
		if holders[blamed] == nil {
			holders[blamed] = sets.New[*hosts.Object]()
		}
		names[blamed] = append(names[blamed], fmt.Sprintf("%q of %s", refused.Host, o))
		holders[blamed].Insert(o)
	}
	for g := range names {
		message := fmt.Sprintf("it would strand live hosts, whose objects could not be created again: %s; "+
			"add their namespaces, or grants for those hosts", listProblems(lists.Set(names[g])))
		related := w.DescribeHolders(slices.SortedFunc(maps.Keys(holders[g]), hosts.OldestFirst))
		c.out.Add(report.Failure, "domain", w.Describe(offline.GrantKind, &g.Meta), message, related...)
	}
}

func (c *checker) addUnenforcedClashes(w *offline.World) {
	rules, names := w.Hosts.Everywhere(), sets.New[string]()
	for _, o := range w.Hosts.All() {
		if w.DescribeHolder(o).File != "" {
			names.Insert(hosts.OfKeys(rules.Keys(o))...)
		}
	}
	finder := w.Hosts.FindAll()
	for host := range names {
		for key, holders := range rules.Duplicates(host, finder.Find(host)) {
			youngest := holders[len(holders)-1]
			unenforced := slices.ContainsFunc(holders, func(o *hosts.Object) bool { return !w.Hosts.Guards(o) })
			if obj := w.DescribeHolder(youngest); unenforced && obj.File != "" {
				c.out.Add(report.Warning, "fqdn", obj, rules.DescribeDuplicate(youngest, key, holders)+offline.NotEnforced,
					w.DescribeHolders(holders[:min(len(holders)-1, hosts.MaxNamed)])...)
			}
		}
	}
}
