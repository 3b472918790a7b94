package report

import (
	"cmp"
	"slices"
	"strings"
)

// Host is the report of explain host.
type Host struct {
	Header
	Host string `json:"host"`
	// Grants are those of the longest granted domain over the host.
	Grants []Grant `json:"grants,omitempty"`
	// Holders are sorted by host, then by class group, then oldest first.
	Holders List[Holder] `json:"holders"`
	Pending List[Holder] `json:"pending"`
	// Partial says that holders were looked for in one namespace only.
	Partial bool `json:"partial,omitempty"`
	// Ledger is the namespace in which reservations were looked for, if they were.
	Ledger string `json:"ledgerNamespace,omitempty"`
	// Guard is the policy whose scheme judges the host.
	Guard *Policy `json:"guard"`
	// External are the logins on the host that are not hostwarden's.
	External []External `json:"external,omitempty"`
	// Unaccepted are the policies that may be meant for the host, and are not accepted.
	Unaccepted List[Policy] `json:"unaccepted"`
}

// Grant is a DomainGrant.
type Grant struct {
	Object     Object   `json:"object"`
	Domain     string   `json:"domain"`
	Namespaces []string `json:"namespaces,omitempty"`
	// Selector is nil if there is none, and empty if it selects every namespace.
	Selector     *string `json:"namespaceSelector,omitempty"`
	PerNamespace bool    `json:"perNamespace,omitempty"`
	Shared       bool    `json:"shared,omitempty"`
	Exact        bool    `json:"exact,omitempty"`
	// Paths is empty for a grant of whole hosts.
	Paths []string `json:"paths,omitempty"`
	// Problem says why the grant is invalid, and so gives its domain to nobody.
	Problem string `json:"problem,omitempty"`
}

// Holder is an object with a host, or with the wildcard over it.
type Holder struct {
	Object       Object `json:"object"`
	Host         string `json:"host"`
	Class        string `json:"class"`
	ClassAllowed bool   `json:"classAllowed"`
	// Parent is the Gateway or ListenerSet on which a route has the host, unless a Contour serves that.
	Parent string `json:"parent,omitempty"`
	// Duplicate is whether it clashes with another stored holder of the key.
	Duplicate bool `json:"duplicate"`
	// Ungranted is whether the grants keep the host from its namespace.
	Ungranted   bool `json:"ungranted,omitempty"`
	Terminating bool `json:"terminating,omitempty"`
	// Unenforced is whether --host-kinds leaves its kind out.
	Unenforced bool `json:"unenforced,omitempty"`
}

func (h *Host) text(p *printer) {
	p.line("Host %s", h.Host)
	none := func(empty bool, what string) {
		if empty && h.Status() == OK {
			p.line("  %s", what)
		}
	}
	for _, grant := range h.Grants {
		grant.text(p)
	}
	for _, holder := range h.Holders {
		holder.text(p, "held by", h.Host)
	}
	none(len(h.Holders) == 0 && !h.Partial, "held by no HTTPProxy, Ingress or route")
	for _, pending := range h.Pending {
		pending.text(p, "reserved for", h.Host)
	}
	none(len(h.Pending) == 0 && h.Ledger != "", "no reservation is pending in namespace "+h.Ledger)
	if h.Guard != nil {
		h.Guard.text(p, "guarded by")
	}
	for _, login := range h.External {
		p.line("  behind the %s of %s", login.By, login.Object.Described())
	}
	none(h.Guard == nil && !h.Partial, "guarded by no AuthPolicy")
	p.unaccepted(h.Unaccepted)
	p.footer(&h.Header)
}

func (g Grant) text(p *printer) {
	to := slices.Clone(g.Namespaces)
	if g.Selector != nil && *g.Selector == "" {
		to = []string{"every namespace"}
	} else if g.Selector != nil {
		to = append(to, "the namespaces with "+*g.Selector)
	}
	terms := cmp.Or(strings.Join(to, ", "), "nobody")
	switch {
	case g.Problem != "":
		terms = "nobody, since it is invalid: " + g.Problem
	case g.PerNamespace:
		terms += ", each only below its own name"
	case g.Paths != nil:
		terms += ", only under " + strings.Join(g.Paths, ", ")
	case g.Shared:
		terms += ", which may split a host"
	}
	if g.Exact {
		terms += "; not the names below it"
	}
	p.line("  domain %s: granted by %s to %s", g.Domain, g.Object, terms)
}

func (h Holder) text(p *printer, verb, asked string) {
	where, notes := cmp.Or(h.Parent, "class "+cmp.Or(h.Class, "(unset)")), ""
	if !h.ClassAllowed {
		where += " (not allowed)"
	}
	if h.Host != asked {
		notes = ", as " + h.Host
	}
	if h.Terminating {
		notes += "; only waiting to be deleted"
	}
	if h.Unenforced {
		notes += "; its kind is not enforced"
	}
	if h.Ungranted {
		notes += "; not granted to its namespace"
	}
	if h.Duplicate {
		notes += "; a duplicate"
	}
	p.line("  %s: %s %s%s", where, verb, h.Object.Described(), notes)
}
