package report

import (
	"cmp"
	"slices"
	"strings"
)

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
