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

// Policy is an AuthPolicy and how it stands.
type Policy struct {
	Object Object `json:"object"`
	// Host is the one among the hosts of its AuthConfig that covers the host in question.
	Host       string  `json:"host,omitempty"`
	AuthConfig *Object `json:"authConfig,omitempty"`
	Accepted   bool    `json:"accepted"`
	// Enforced is nil for a policy from the files.
	Enforced *bool `json:"enforced,omitempty"`
	Scheme
	// Problem says why it is not accepted, or else why it is not enforced.
	Problem string `json:"problem,omitempty"`
}

// Scheme is how a policy authenticates.
type Scheme struct {
	// Authentication has the ways, such as apiKey or anonymous.
	Authentication List[string] `json:"authentication"`
	// NeedsCredential is empty where there is no way.
	NeedsCredential Credential `json:"needsCredential,omitempty"`
	// Caveat says how a request passes without a credential, where the ways do not.
	Caveat string `json:"caveat,omitempty"`
}

// Credential says when a scheme needs one.
type Credential string

// The values of Credential.
const (
	CredentialNever     Credential = "never"
	CredentialSometimes Credential = "sometimes"
	CredentialAlways    Credential = "always"
)

// IsWeaker reports whether a policy needs a credential less often than another.
func (policy *Policy) IsWeaker(other *Policy) bool {
	order := []Credential{CredentialNever, CredentialSometimes, CredentialAlways}
	return slices.Index(order, policy.NeedsCredential) < slices.Index(order, other.NeedsCredential)
}

func (policy Policy) text(p *printer, verb string) {
	p.line("  %s %s", verb, policy.Object.Described())
	if policy.AuthConfig != nil {
		p.line("    through %s, for %s", policy.AuthConfig, policy.Host)
		if ways := strings.Join(policy.Authentication, " or "); policy.NeedsCredential == CredentialNever {
			p.line("    authenticates by %s, so it needs no credentials", ways)
		} else {
			p.line("    authenticates by %s", cmp.Or(ways, "nothing, and denies every request"))
		}
		if policy.Caveat != "" {
			p.line("    not every request needs a credential: %s", policy.Caveat)
		}
	}
	if !policy.Accepted {
		p.line("    not accepted: %s", policy.Problem)
	} else if policy.Problem != "" {
		p.line("    not enforced: %s", policy.Problem)
	}
}

func (p *printer) unaccepted(policies []Policy) {
	for _, policy := range policies {
		policy.text(p, "see also")
	}
}

// Verdict is what becomes of a request.
type Verdict string

// The values of Verdict.
const (
	Open    Verdict = "open"
	Checked Verdict = "checked"
	// Denied is for one that no credentials get through.
	Denied Verdict = "denied"
	// Elsewhere is for one that meets a login that is not hostwarden's.
	Elsewhere Verdict = "external"
	NotServed Verdict = "not-served"
	Unknown   Verdict = "unknown"
)

// Request is the report of explain request.
type Request struct {
	Header
	Method  string  `json:"method"`
	Host    string  `json:"host"`
	Path    string  `json:"path"`
	Verdict Verdict `json:"verdict"`
	// Routes has the route that serves it on each Gateway. The most open of them gives the verdict.
	Routes List[Served] `json:"routes"`
	// Others would serve it with more headers, or a query.
	Others  List[Served] `json:"others"`
	Senders List[Sender] `json:"senders"`
	// Guard is the policy whose scheme judges the host, also if this request is open.
	Guard      *Policy      `json:"guard"`
	Unaccepted List[Policy] `json:"unaccepted"`
}

// Served is what becomes of a request on one Gateway.
type Served struct {
	Route   Object  `json:"route"`
	Gateway Object  `json:"gateway"`
	Verdict Verdict `json:"verdict"`
	// Conditional says that the route serves it only with certain headers or query parameters.
	Conditional bool    `json:"conditional"`
	Reason      string  `json:"reason,omitempty"`
	Judge       *Policy `json:"judge"`
}

// Sender is a rule that sends a request to Authorino from one Gateway.
type Sender struct {
	Policy              Object `json:"policy"`
	Gateway             Object `json:"gateway"`
	AuthorizationPolicy Object `json:"authorizationPolicy"`
	// Rule is "spec.rules[N]", or "spec.targetRef" for a policy without rules.
	Rule string `json:"rule"`
	// These are the rule as Istio has it. An empty list allows any.
	Hosts      List[string] `json:"hosts"`
	Methods    List[string] `json:"methods"`
	Paths      List[string] `json:"paths"`
	NotPaths   List[string] `json:"notPaths"`
	NotMethods List[string] `json:"notMethods"`
	Ports      List[string] `json:"ports"`
}

func (r *Request) text(p *printer) {
	verdict := cmp.Or(map[Verdict]string{
		Denied: "denied, whatever its credentials", NotServed: "not served: no route matches it",
		Open: "open: no AuthPolicy sends it to Authorino", Elsewhere: "external: it meets a login that hostwarden does not judge",
	}[r.Verdict], string(r.Verdict))
	if r.Verdict == Checked {
		verdict += map[Credential]string{
			CredentialNever: ", but anonymously", CredentialSometimes: ", and may pass without a credential",
		}[r.Guard.NeedsCredential]
	}
	p.line("%s %s%s is %s", r.Method, r.Host, r.Path, verdict)
	for _, s := range r.Routes {
		p.line("  served by %s, on %s", s.Route.Described(), s.Gateway)
		if s.Conditional {
			p.line("    only with the headers or query parameters that the route asks for")
		}
		if s.Reason != "" || len(r.Routes) > 1 {
			p.line("    %s", strings.TrimSuffix(string(s.Verdict)+" there: "+s.Reason, ": "))
		}
		if s.Judge != nil && (r.Guard == nil || r.Verdict != Checked || s.Judge.Object != r.Guard.Object) {
			p.line("    judged there by %s, which authenticates by %s", s.Judge.Object, strings.Join(s.Judge.Authentication, " or "))
		}
	}
	join := func(values []string) string { return cmp.Or(strings.Join(values, " "), "any") }
	for _, s := range r.Senders {
		p.line("  sent to Authorino by %s of %s", s.Rule, s.Policy.Described())
		p.line("    on %s, through %s", s.Gateway, s.AuthorizationPolicy)
		p.line("    hosts %s; ports %s; methods %s; paths %s", join(s.Hosts), join(s.Ports), join(s.Methods), join(s.Paths))
		if len(s.NotPaths) > 0 {
			p.line("    but not the paths %s", join(s.NotPaths))
		}
		if len(s.NotMethods) > 0 {
			p.line("    but not the methods %s", join(s.NotMethods))
		}
	}
	switch {
	case r.Guard == nil:
	case r.Verdict == Checked:
		r.Guard.text(p, "judged by")
	case r.Verdict == NotServed || r.Verdict == Open:
		r.Guard.text(p, "its host is guarded by")
	}
	for _, s := range r.Others {
		p.line("  with other headers or a query, %s serves it, on %s", s.Route.Described(), s.Gateway)
		if s.Judge == nil {
			p.line("    it is %s there", s.Verdict)
		} else {
			p.line("    it is %s there, by %s, which authenticates by %s", s.Verdict, s.Judge.Object,
				strings.Join(s.Judge.Authentication, " or "))
		}
	}
	p.unaccepted(r.Unaccepted)
	p.footer(&r.Header)
}
