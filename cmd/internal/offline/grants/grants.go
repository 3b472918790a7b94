// Package grants owns the command grants, which proposes DomainGrants from who serves what.
package grants

import (
	"cmp"
	"errors"
	"fmt"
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
		if err := w.Put(&offline.Object{Identity: offline.Identity{Kind: offline.GrantKind, Name: grant.Name}}, grant.Manifest()); err != nil {
			return nil, err
		}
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
