// Package grants owns the command grants, which proposes DomainGrants from who serves what.
package grants

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/domains"
)

// Run proposes grants for every host that no grant decides over yet.
func Run(ctx context.Context, src offline.Source) (*report.Grants, error) {
	if !src.Rules.Has(options.FQDN) {
		return nil, errors.New("--features leaves out fqdn, the job that enforces grants")
	}
	out := &report.Grants{Header: report.Header{Command: "grants"}}
	w := src.Picture(&out.Header, func(l *offline.Loader) {
		l.Load(ctx, offline.GrantKind, "") // without those that exist, a proposal could undo one
		l.LoadHosts(ctx)
	})
	offline.OmitHiddenHosts(src.Files, &out.Header)
	if len(out.Errors) > 0 {
		return out, nil // a grant would strand what could not be read
	}
	root := newNode("")
	var users []user
	for layer := range src.Layers(&out.Header) {
		users = append(users, usersIn(layer.Picture(&report.Header{}, nil))...)
	}
	users = append(users, usersIn(w)...)
	for _, u := range users {
		if validation.IsDNS1123Subdomain(strings.TrimPrefix(u.Host, "*.")) == nil && validation.IsDNS1123Label(u.namespace) == nil {
			root.add(u)
		}
	}
	p := proposer{existing: w.Hosts.Domains()}
	p.visit(root, "", false)
	for _, grant := range p.grants {
		grant.Name = freeName(w, cmp.Or(grant.Name, grant.Domain))
		if err := w.Put(offline.Identity{Kind: offline.GrantKind, Name: grant.Name}, grant.Manifest()); err != nil {
			return nil, err
		}
		out.Grants = append(out.Grants, grant)
	}
	out.Undecided = undecided(w, users)
	return out, nil
}

func usersIn(w *offline.World) (users []user) {
	for _, o := range w.Hosts.All() {
		for _, use := range w.Hosts.Everywhere().NewUses(nil, o) {
			users = append(users, user{o.Namespace, use, o.Kind.Describe().Listens})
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
	left := sets.New[string]()
	for _, u := range users {
		switch refusal := w.Hosts.Refusal(u.namespace, u.Use); {
		case refusal != "":
			left.Insert(fmt.Sprintf("namespace %s: %s", u.namespace, refusal))
		case u.Need == domains.Always && len(w.Hosts.Domains().Deciding(u.Host)) == 0:
			left.Insert(fmt.Sprintf("namespace %s: host %q gets no grant, since it is a public suffix or no domain at all", u.namespace,
				u.Host))
		}
	}
	return sets.List(left)
}
