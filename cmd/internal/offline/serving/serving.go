// Package serving owns what an object of any kind does with a request's path and where it sends the request, which the
// server has no use for.
package serving

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// PathType says how a Match reads its Path. Of two that fit a request, the higher type wins, short of a longer prefix.
type PathType int

// The values of PathType.
const (
	// Fallback takes what no other rule does.
	Fallback PathType = iota
	// Prefix is any start of the path, and Segments one of whole segments, without a last slash.
	Prefix
	Segments
	Pattern
	Exact
)

// Match is the requests that a rule takes.
type Match struct {
	Type PathType
	Path string
	// Conditions is all else that it asks of a request. They may hold secrets.
	Conditions []string
}

// MethodIs and Header begin the conditions that can be read. "=" and a value follow, unless any value will do.
const MethodIs = "method"

// Header is explained at MethodIs.
func Header(name string) string { return "header " + strings.ToLower(name) }

// HasPath reports whether a path fits the match.
func (m Match) HasPath(path string) bool {
	switch m.Type {
	case Exact:
		return path == m.Path
	case Segments:
		return strings.HasPrefix(path+"/", m.Path+"/")
	case Pattern:
		fits, _ := regexp.MatchString("^(?:"+m.Path+")$", path) // an invalid one serves nothing
		return fits
	}
	return strings.HasPrefix(path, m.Path)
}

// CoversPaths reports whether every path of another match is known to fit this one.
func (m Match) CoversPaths(other Match) bool {
	switch {
	case m.Type == other.Type && m.Path == other.Path, m.Type <= Segments && strings.Trim(m.Path, "/") == "":
		return true
	case m.Type >= Pattern || other.Type == Pattern:
		return false
	case other.Type == Prefix && m.Type == Segments:
		return strings.HasPrefix(other.Path, m.Path+"/")
	}
	return m.HasPath(other.Path)
}

// Covers reports whether every request of another match is known to fit this one.
func (m Match) Covers(other Match) bool {
	asked := func(condition string) bool { return slices.Contains(other.Conditions, condition) }
	return m.CoversPaths(other) && lists.All(m.Conditions, asked)
}

// Rule is one way in which an object serves requests.
type Rule struct {
	Object *offline.Object
	// Host is empty unless the rule is for only one of the object's hosts.
	Host string
	Match
	// Name is that of a rule of the Gateway API.
	Name string
	// Services are its backends, each as "namespace/name".
	Services []string
	// Answers says that it redirects or responds itself, and TLS that its object names a certificate for it.
	Answers, TLS bool
	// JSON is the rule as it is written, in the list at Field.
	JSON  json.RawMessage
	Field string
	// Position is its place in that list, if the first rule that fits wins. It is 0 where the best match does.
	Position int
	// include names the object to which the rule passes its requests, if it does.
	include offline.Identity
}

// Compare puts first the rule that most controllers prefer.
func (r *Rule) Compare(other *Rule) int {
	rank := func(r *Rule) []int {
		kind := r.Type
		if kind == Segments {
			kind = Prefix
		}
		return []int{-r.Position, int(kind), len(strings.TrimSuffix(r.Path, "/")), len(r.Conditions)}
	}
	return slices.Compare(rank(other), rank(r))
}

// Tree is an object with all that it includes or delegates to.
type Tree struct {
	Rules []Rule
	// Included does not have the root itself, and Missing are the includes that could not be followed.
	Included []*offline.Object
	Missing  []offline.Identity
}

// mostVisits bounds the ways in which one object is included, which could otherwise double with each level.
const mostVisits = 16

// Of follows the rules of an object.
func Of(w *offline.World, root *offline.Object) (tree Tree) {
	visits, above := map[offline.Identity]int{}, sets.New[offline.Identity]()
	var visit func(o *offline.Object, outer *Rule)
	visit = func(o *offline.Object, outer *Rule) {
		above.Insert(o.Identity)
		defer above.Delete(o.Identity)
		for _, rule := range rulesOf(o) {
			rule.Object = o
			if outer != nil {
				rule = rule.under(outer)
			}
			next := rule.include
			visits[next]++
			switch holder := w.Holder(next); {
			case next.Name == "":
				tree.Rules = append(tree.Rules, rule)
			case holder == nil || visits[next] > mostVisits:
				tree.Missing = append(tree.Missing, next)
			case !above.Has(next) && len(holder.Hosts) == 0: // no controller includes a root
				if visits[next] == 1 {
					tree.Included = append(tree.Included, w.Objects[next])
				}
				visit(w.Objects[next], &rule)
			}
		}
	}
	visit(root, nil)
	return tree
}

// under returns an included rule as it counts. Contour joins the two paths, and Istio takes the delegate's if it has one.
func (r Rule) under(outer *Rule) Rule {
	r.Conditions, r.TLS, r.Position = slices.Concat(outer.Conditions, r.Conditions), outer.TLS, outer.Position
	head := strings.TrimSuffix(outer.Path, "/")
	switch {
	case r.Type <= Prefix && r.Path == "":
		r.Type, r.Path = outer.Type, outer.Path
	case r.Object.Kind != httpProxy:
	case r.Type == Pattern:
		r.Path = regexp.QuoteMeta(head) + r.Path
	default:
		r.Path = head + r.Path
	}
	return r
}
