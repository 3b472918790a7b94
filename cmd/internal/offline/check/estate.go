package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// survey looks at what no webhook would: the live hosts that a grant in the files strands, and clashes among objects that
// are not enforced. It takes what the live grants refused. It has a world of its own, in which nothing is refused.
func (c *checker) survey(before map[offline.Refused]string, live []*domains.Grant) {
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
	w.AddGrantFaults(c.out, grants)
	if len(grants) > 0 {
		c.addStranded(w, before, grants, live)
	}
	c.addUnenforcedClashes(w)
}

// addStranded blames the grant in the files with the longest domain over each host, as it is now or as it was.
func (c *checker) addStranded(w *offline.World, before map[offline.Refused]string, grants, old []*domains.Grant) {
	byDomain := map[string]*domains.Grant{}
	for _, g := range slices.Concat(old, grants) {
		if w.Describe(offline.GrantKind, &g.Meta).File != "" {
			byDomain[g.Domain] = g
		}
	}
	stranded := map[string][]offline.Refused{}
	for refused := range w.Hosts.AllRefused() {
		if before[refused] != "" || w.Objects[refused.Object].InFiles() {
			continue
		}
		blamed := grants[0] // a wildcard can reach into any of them
		for name := refused.Host; name != ""; _, name, _ = strings.Cut(name, ".") {
			if g := byDomain[name]; g != nil {
				blamed = g
				break
			}
		}
		stranded[blamed.Name] = append(stranded[blamed.Name], refused)
	}
	for name, all := range stranded {
		slices.SortFunc(all, func(a, b offline.Refused) int {
			return cmp.Compare(fmt.Sprint(a.Host, a.Object), fmt.Sprint(b.Host, b.Object))
		})
		var names []string
		var holders []*hosts.Object
		for _, refused := range all {
			o := w.Holder(refused.Object)
			names, holders = append(names, fmt.Sprintf("%q of %s", refused.Host, o)), append(holders, o)
		}
		message := fmt.Sprintf("it would strand live hosts, whose objects could not be created again: %s; "+
			"add their namespaces, or grants for those hosts", listProblems(names))
		c.out.Add(report.Failure, "domain", w.Describe(offline.GrantKind, &index.Meta{Name: name}), message,
			w.DescribeHolders(slices.Compact(holders))...)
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
