package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/external"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// compareObjects compares whole whatever decides over more than the rows show: grants, listeners, classes, the labels that
// they select by, and the policies and routes whose hosts are not all known.
func (c *comparison) compareObjects() {
	was, now := map[offline.Identity]*part{}, map[offline.Identity]*part{}
	selected := c.was.selectedLabels().Union(c.now.selectedLabels())
	for id := range sets.KeySet(c.was.Objects).Union(sets.KeySet(c.now.Objects)) {
		before, after := c.was.Objects[id], c.now.Objects[id]
		if before == after || c.was.showsAllOf(before) && c.now.showsAllOf(after) {
			continue
		}
		if before != nil {
			was[id] = newPart(before, wholeFields(before, selected))
		}
		if after != nil {
			now[id] = newPart(after, wholeFields(after, selected))
		}
	}
	whole := sets.New[report.Object]()
	var changes []report.Change
	for before, after := range changed(was, now) {
		change := objectChange(report.Review, before, after)
		if c.isHarmless(before, after, change.Fields) {
			change.Kind = harmlessKind(before, after)
		} else {
			whole.Insert(*change.Object)
		}
		changes = append(changes, change)
	}
	// A Gateway's policy is named once, and not again for each of its routes.
	c.changes = append(changes, lists.Without(c.changes, func(change report.Change) bool {
		return change.Kind == report.Review && change.Fields != nil && whole.Has(*change.Object)
	})...)
}

// showsAllOf reports whether the rows show all that an object, which may be nil, decides.
func (s *side) showsAllOf(o *offline.Object) bool {
	switch {
	case o == nil || o.IsGenerated():
		return true
	case o.Kind.IsPolicy():
		return s.parts[o] != nil && external.ForRoutesOnly(o)
	case o.Kind.HoldsHosts():
		return !hosts.Kind(o.Kind).Describe().Listens && !s.unplaced.Has(o)
	}
	deciding := []offline.Kind{offline.GrantKind, offline.NamespaceKind, offline.IngressClassKind, index.GatewayClassKind}
	return !slices.Contains(deciding, o.Kind)
}

// selectedLabels returns every word in the specs that may hold a selector of namespaces.
func (s *side) selectedLabels() sets.Set[string] {
	words := sets.New[string]()
	for _, o := range s.Objects {
		if (o.Kind == offline.GrantKind || o.Kind == offline.PolicyKind || isGateway(o)) && bytes.Contains(o.Spec, []byte("elector")) {
			words.Insert(strings.Split(string(o.Spec), `"`)...)
		}
	}
	return words
}

func isGateway(o *offline.Object) bool {
	return o.Kind == offline.GatewayKind || o.Kind == index.ListenerSetKind
}

func wholeFields(o *offline.Object, selected sets.Set[string]) fields {
	switch {
	case isGateway(o):
		return gatewayFields(o)
	case o.Kind == offline.NamespaceKind:
		f := fields{}
		for name, value := range o.Metadata.Labels {
			if selected.Has(name) && name != "kubernetes.io/metadata.name" {
				f["metadata.labels."+name] = o.Name + "=" + value
			}
		}
		return f
	case o.Kind == offline.GrantKind:
		var spec struct{ Namespaces []string }
		o.ReadSpec(&spec)
		f := fields{}.add("spec", o.Spec, grantNamespaces)
		for _, name := range spec.Namespaces {
			f["spec.namespaces["+name+"]"] = name
		}
		return f
	}
	f := fields{}
	if o.Kind == offline.IngressClassKind {
		f["metadata.annotations"] = o.Metadata.Annotations[networkingv1.AnnotationIsDefaultIngressClass]
	}
	return f.add("spec", o.Spec, harmlessInWhole)
}

var grantNamespaces = anyOf(`spec\.namespaces`)

// changed yields the objects that differ, with nil for one that is absent. One that only has another name is the same.
func changed(was, now map[offline.Identity]*part) iter.Seq2[*part, *part] {
	return func(yield func(*part, *part) bool) {
		type content struct {
			kind              offline.Kind
			namespace, digest string
		}
		balance := map[content]int{}
		contentOf := func(p *part) content { return content{p.object.Kind, p.object.Namespace, p.digest} }
		ids := sets.KeySet(was).Union(sets.KeySet(now))
		for id := range ids {
			if was[id] == nil {
				balance[contentOf(now[id])]++
			} else if now[id] == nil {
				balance[contentOf(was[id])]--
			}
		}
		for id := range ids {
			before, after := was[id], now[id]
			same := before != nil && after != nil && before.digest == after.digest
			either := cmp.Or(before, after)
			renamedOrEmpty := (before == nil || after == nil) && (balance[contentOf(either)] == 0 || len(either.fields) == 0)
			if !same && !renamedOrEmpty && !yield(before, after) {
				return
			}
		}
	}
}

func objectChange(kind report.ChangeKind, before, after *part) report.Change {
	change := report.Change{Kind: kind, Object: new(cmp.Or(after, before).object.Describe())}
	switch {
	case before == nil:
		change.After = "is new"
	case after == nil:
		change.Before = "is deleted"
	default:
		change.Fields = differences(before.fields, after.fields)
	}
	return change
}

func harmlessKind(before, after *part) report.ChangeKind {
	switch {
	case before == nil:
		return report.Adds
	case after == nil:
		return report.Removes
	}
	return report.Alters
}

var (
	grantee  = regexp.MustCompile(`^spec\.namespaces\[`)
	listener = regexp.MustCompile(`^spec\.listeners\[[^]]*\]`)
)

// isHarmless reports whether a change of an object, in some fields, is proved to let nobody in.
func (c *comparison) isHarmless(before, after *part, paths []string) bool {
	switch o := cmp.Or(after, before).object; {
	case o.Kind == offline.GrantKind && before == nil: // it closes what was free to all
		g, rules := c.now.Hosts.Grants.Get("", o.Name), c.was.Hosts.Domains()
		return c.was.HasLive() && g != nil && !g.Shared && g.Paths == nil && !rules.DenyUngranted && rules.Deciding(g.Domain) == nil
	case after == nil: // what it served is served no more, and the rows show what takes over
		return o.Kind.HoldsHosts()
	case before == nil:
		return false
	case o.Kind == offline.GrantKind:
		return lists.All(paths, func(path string) bool { return grantee.MatchString(path) && after.fields[path] == "" })
	}
	return isGateway(after.object) && lists.All(paths, func(path string) bool {
		name := listener.FindString(path)
		return name != "" && after.fields[name+".name"] == ""
	})
}

// opaqueChanges names the objects that hostwarden cannot see into, and that differ. One that only deploys others does not
// fail, or every new version of a chart would.
func opaqueChanges(earlier, files offline.Files) (changes []report.Change) {
	deploys := sets.New[offline.Kind]()
	parts := func(f offline.Files) map[offline.Identity]*part {
		all, seen := map[offline.Identity]*part{}, map[offline.Identity]int{}
		for _, o := range f.Opaque {
			id := o.Identity
			seen[o.Identity]++
			id.Name += fmt.Sprint(" ", seen[o.Identity]) // there may be one for each environment
			all[id] = newPart(o.Object, holderFields(o.Object).add("object", o.JSON, notSpec).add("spec", o.Spec, nil))
			if o.Deploys() {
				deploys.Insert(o.Kind)
			}
		}
		return all
	}
	for before, after := range changed(parts(earlier), parts(files)) {
		change := objectChange(report.Review, before, after)
		if deploys.Has(cmp.Or(after, before).object.Kind) {
			change.Kind, change.Before, change.After = harmlessKind(before, after), "", "what it deploys is not read"
		}
		changes = append(changes, change)
	}
	for _, pair := range [][2]offline.Files{{files, earlier}, {earlier, files}} {
		others := sets.New(slices.Collect(maps.Values(pair[1].Kustomized))...)
		for path, digest := range pair[0].Kustomized {
			if !others.Has(digest) {
				file := &report.Object{Kind: "File", Name: path, File: path}
				changes = append(changes, report.Change{Kind: report.Alters, Object: file, After: "what kustomize makes of it is not read"})
			}
		}
	}
	return changes
}

var notSpec = anyOf(`object\.(metadata|spec|status)`)
