package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// survey looks at what no webhook would: the live hosts that a grant in the files strands, and clashes among
// objects that are not enforced. It has a world of its own, in which nothing is refused and every kind counts.
func (c *checker) survey(ctx context.Context, src offline.Source) {
	if !c.Rules.Has(options.FQDN) || !c.defines(offline.GrantKind) && !c.hasUnguarded() {
		return
	}
	var aside report.Header
	w := src.Live(&aside, func(l *offline.Loader) {
		l.IfAllowed(func() bool {
			l.LoadHosts(ctx)
			return l.Load(ctx, offline.NamespaceKind, "")
		})
	})
	before, decided := w.Hosts.AllRefused(), w.Hosts.Grants.All()
	w.Lay(src, &report.Header{}) // the check proper reports what is wrong with the files
	for _, note := range aside.NotChecked {
		if note.Cause == report.Forbidden {
			c.out.NoteOnce(note)
		}
	}
	grants := slices.DeleteFunc(w.Hosts.Grants.All(), func(g *domains.Grant) bool {
		return g.Problem != "" || w.Origin[offline.Identity{Kind: offline.GrantKind, Name: g.Name}] == nil
	})
	w.AddGrantFaults(c.out, grants)
	if len(grants) > 0 {
		c.addStranded(w, before, grants, decided)
	}
	c.addUnenforcedClashes(w)
}

func (c *checker) hasUnguarded() bool {
	return slices.ContainsFunc(c.Hosts.All(), func(o *hosts.Object) bool {
		return !c.Hosts.Guards(o) && c.DescribeHolder(o).File != ""
	})
}

// addStranded blames the grant in the files with the longest domain over each host, as it is now or as it was.
func (c *checker) addStranded(w *offline.World, before map[offline.Refused]string, grants, old []*domains.Grant) {
	byDomain := map[string]*domains.Grant{}
	for _, g := range slices.Concat(old, grants) {
		if w.Origin[offline.Identity{Kind: offline.GrantKind, Name: g.Name}] != nil {
			byDomain[g.Domain] = g
		}
	}
	stranded := map[string][]offline.Refused{}
	for refused := range w.Hosts.AllRefused() {
		if before[refused] != "" || w.Origin[refused.Object] != nil {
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
			o := w.Hosts.Objects[hosts.Kind(refused.Object.Kind)].Get(refused.Object.Namespace, refused.Object.Name)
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
