// Package explain owns the command explain, with a file for each of its questions.
package explain

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

type explainer struct{ *offline.World }

// Host says who holds and who guards a host, which may be given as a URL.
func Host(e *offline.Estate, host string) (*report.Host, error) {
	host, err := parseHost(host)
	if err != nil {
		return nil, err
	}
	out := &report.Host{Header: e.Header("explain host"), Host: host, Ledger: e.Ledger}
	w := explainer{e.World(&out.Header)}
	w.OmitJobs(&out.Header)
	if e.Cluster == nil {
		out.Omit("pending reservations, which only a cluster has")
	}
	out.Partial = slices.ContainsFunc(e.Rules.HostKinds, func(k hosts.Kind) bool { return e.Unread.Has(offline.Kind(k)) })
	out.Grants, out.Holders, out.Pending = w.grantsOver(host), w.holders(host), w.reserved(host, slices.Clone(e.Pending))
	out.Guard = w.guard(host)
	out.Unaccepted = w.unaccepted(host, out.Guard)
	for _, row := range inventory.Survey(w.World, &report.Header{}).Rows { // hosts says what it leaves out
		if row.Host == host {
			out.External = append(out.External, lists.Without(row.External, func(login report.External) bool {
				return slices.Contains(out.External, login)
			})...)
		}
	}
	return out, nil
}

func parseHost(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	if u, err := url.Parse(text); err == nil {
		host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
		if host == index.AnyHost || isHostName(host) {
			return host, nil
		}
	}
	return "", errors.New("that is not a host name; write one such as shop.example.com")
}

func isHostName(host string) bool {
	return validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*.")) == nil
}

func (w explainer) grantsOver(host string) (grants []report.Grant) {
	for _, g := range w.Hosts.Domains().Deciding(host) {
		grant := report.Grant{
			Object: w.Describe(offline.GrantKind, &g.Meta), Domain: g.Domain, Namespaces: g.Namespaces,
			Paths: g.Paths, PerNamespace: g.PerNamespace, Shared: g.Shared, Exact: g.Exact, Problem: g.Problem,
		}
		if g.Selector != nil {
			grant.Selector = new(g.Selector.String())
		}
		grants = append(grants, grant)
	}
	return grants
}

// holders includes those of the wildcards over the host. To Contour a wildcard stands for one label, and
// to a Gateway for any number.
func (w explainer) holders(host string) []report.Holder {
	var holders []report.Holder
	_, parent, _ := strings.Cut(host, ".")
	for _, name := range index.HostAndWider(host) {
		objects := w.Hosts.FindAll().Find(name)
		duplicates := w.Hosts.Everywhere().Duplicates(name, objects)
		type holding struct {
			key hosts.Key
			*hosts.Object
		}
		var held []holding
		for _, o := range objects {
			if name != host && name != "*."+parent && o.Kind.Describe().InClass {
				continue
			}
			for _, key := range w.Hosts.Everywhere().KeysFor(o, name) {
				held = append(held, holding{key, o})
			}
		}
		slices.SortFunc(held, func(a, b holding) int { return cmp.Or(a.key.Compare(b.key), hosts.OldestFirst(a.Object, b.Object)) })
		for _, h := range held {
			holder := w.holder(h.Object, h.key)
			_, holder.Duplicate = slices.BinarySearchFunc(duplicates[h.key], h.Object, hosts.OldestFirst)
			holders = append(holders, holder)
		}
	}
	return holders
}

// reserved leaves out a claim whose object is stored, and only waits to be pruned from the ledger.
func (w explainer) reserved(host string, pending []*hosts.Object) []report.Holder {
	var holders []report.Holder
	slices.SortFunc(pending, func(a, b *hosts.Object) int { return cmp.Or(cmp.Compare(a.Class, b.Class), hosts.OldestFirst(a, b)) })
	for _, o := range pending {
		for _, key := range w.Hosts.Competition().Gained(w.Hosts.Objects[o.Kind].Get(o.Namespace, o.Name), o) {
			if key.Host == host {
				holders = append(holders, w.holder(o, key))
			}
		}
	}
	return slices.Compact(holders)
}

func (w explainer) holder(o *hosts.Object, key hosts.Key) report.Holder {
	h := report.Holder{
		Object: w.DescribeHolder(o), Host: key.Host, Class: o.Class, Parent: string(key.Parent),
		ClassAllowed: !o.Kind.Describe().Exclusive || w.Rules.Classes.Allows(o.Class),
		Ungranted:    w.Hosts.Refusals(o)[key.Host] != "", Terminating: o.Terminating, Unenforced: !w.Hosts.Guards(o),
	}
	if o.Parents != nil && key.Parent == "" {
		h.Class = cmp.Or(key.Classes, o.Class)
	}
	if !o.Kind.Describe().InClass && key == (hosts.Key{Host: key.Host}) { // hosts are unique across the cluster
		var parents []string
		for _, parent := range o.Parents {
			parents = append(parents, string(parent))
		}
		h.Parent = strings.Join(parents, ", ")
	}
	return h
}
