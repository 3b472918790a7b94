package explain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
)

// Request says whether a request is sent to Authorino, and whose scheme judges it there.
func Request(e *offline.Estate, method, address string, headerLines ...string) (*report.Request, error) {
	req, err := parseRequest(method, address)
	if err != nil {
		return nil, err
	}
	headers, err := parseHeaders(headerLines)
	if err != nil {
		return nil, err
	}
	port := portOf(address, req)
	req.Host = cmp.Or(headers["host"], req.Host)
	if !e.Rules.Has(options.Auth) {
		return nil, errors.New("--features leaves out auth, the job that checks requests")
	}
	out := &report.Request{Header: e.Header("explain request"), Method: req.Method, Host: req.Host, Path: req.Path, Verdict: report.Unknown}
	w := explainer{e.World(&out.Header)}
	if len(out.Errors) > 0 {
		return out, nil
	}
	picture := w.Auth.Present()
	results := picture.Policies
	out.Verdict = report.NotServed
	passages := picture.TraceWith(req, headers, port)
	servedAsItIs := slices.ContainsFunc(passages, func(p preview.Passage) bool { return p.Route != nil && !p.Conditional })
	for _, passage := range passages {
		out.SkipsByPort = out.SkipsByPort || passage.SkipsByPort
		if passage.Route == nil {
			continue
		}
		served := w.served(passage)
		if passage.Conditional && servedAsItIs {
			out.Others = append(out.Others, served)
			continue
		}
		for _, sender := range passage.Senders {
			out.Senders = append(out.Senders, w.sender(results[sender.AuthorizationPolicy.Owner.String()], sender))
		}
		out.Routes = append(out.Routes, served)
	}
	name, _, _ := strings.Cut(strings.ToLower(req.Host), ":")
	w.addOthers(out, name, headers)
	// The worst outcome anywhere is the verdict, since DNS decides where the request goes.
	order := []report.Verdict{report.NotServed, report.Denied, report.NoAuthConfig, report.Checked, report.Elsewhere, report.Unknown, report.Open}
	for _, served := range out.Routes {
		weaker := served.Verdict == report.Checked && out.Verdict == report.Checked && served.Judge.IsWeaker(out.Guard)
		if weaker || slices.Index(order, served.Verdict) > slices.Index(order, out.Verdict) {
			out.Verdict, out.Guard = served.Verdict, served.Judge
		}
	}
	if out.Verdict == report.Open || out.Verdict == report.NotServed {
		out.Guard = w.guard(picture, name)
	}
	if w.Auth.Partial && out.Verdict != report.Checked {
		out.Verdict = report.Unknown // what could not be read may serve or protect it
	}
	out.Unaccepted = w.unaccepted(name, results, out.Guard)
	return out, nil
}

// parseHeaders reads them as curl does. No error quotes one, since it may hold a credential.
func parseHeaders(lines []string) (map[string]string, error) {
	headers := map[string]string{}
	for _, line := range lines {
		name, value, found := strings.Cut(line, ":")
		if !found || name == "" || strings.ContainsAny(name, " \t") {
			return nil, errors.New("-H: write a header as 'name: value'")
		}
		name, value = strings.ToLower(name), strings.TrimSpace(value)
		if earlier, repeated := headers[name]; repeated {
			value = earlier + "," + value
		}
		headers[name] = value
	}
	return headers, nil
}

// portOf returns the port that a client would connect to.
func portOf(address string, req preview.Request) int32 {
	_, text, _ := net.SplitHostPort(req.Host) // the scheme's port is left out
	if port, err := strconv.ParseUint(text, 10, 16); err == nil {
		return int32(port)
	} else if strings.HasPrefix(address, "http://") {
		return 80
	}
	return 443
}

func (w explainer) served(p preview.Passage) report.Served {
	served := report.Served{
		Route: w.Describe(offline.Kind(p.Route.Kind()), &p.Route.Meta), Gateway: w.DescribeGateway(p.Gateway),
		Conditional: p.Conditional, Reason: p.Denied,
	}
	switch {
	case p.Denied != "":
		served.Verdict = report.Denied
	case len(p.Senders) == 0:
		served.Verdict, served.Reason = report.Open, p.Unprotected
	case len(p.Judges) == 0:
		served.Verdict = report.NoAuthConfig
	case w.Access(p.Judges[0]) == preview.Unknown || p.Judges[0].Policy == nil:
		served.Verdict, served.Judge = report.Unknown, w.Judge(p.Judges[0])
		served.Reason = "AuthConfig " + p.Judges[0].Config.NamespacedName().String() + " gets it, and is not known to judge by a policy's present scheme"
	default:
		served.Verdict, served.Judge = report.Checked, w.Judge(p.Judges[0])
	}
	return served
}

var (
	httpMethod = regexp.MustCompile(`^[A-Za-z-]+$`)
	// needlessEscape matches the escapes of letters, digits and -._~, which Istio decodes.
	needlessEscape = regexp.MustCompile(`(?i)%(2[de]|3[0-9]|[46][1-9a-f]|[57][0-9a]|5f|7e)`)
)

// parseRequest returns what a gateway would see of a request, with Istio's default path normalisation.
func parseRequest(method, address string) (preview.Request, error) {
	if !httpMethod.MatchString(method) {
		return preview.Request{}, errors.New("the method comes first, as in: explain request GET https://api.example.com/toys")
	}
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(strings.ReplaceAll(address, `\`, "/"))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return preview.Request{}, errors.New("that is not an HTTP URL; write one such as https://api.example.com/toys")
	}
	// Clients leave a default port out of the Host header.
	host := strings.TrimSuffix(strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme]), ":")
	u.RawPath = needlessEscape.ReplaceAllStringFunc(u.EscapedPath(), func(escape string) string {
		plain, _ := url.PathUnescape(escape) // the expression matches only valid escapes
		return plain
	})
	return preview.Request{Method: strings.ToUpper(method), Host: host, Path: cmp.Or(u.ResolveReference(u).EscapedPath(), "/")}, nil
}

func (w explainer) sender(r *preview.Settled, s preview.Sender) report.Sender {
	rule := "spec.targetRef"
	if s.Index >= 0 {
		rule = fmt.Sprintf("spec.rules[%d]", s.Index)
	} else if r != nil && r.FromLastGood() {
		rule = "status.lastGood"
	}
	owner := &index.Meta{Namespace: s.AuthorizationPolicy.Owner.Namespace, Name: s.AuthorizationPolicy.Owner.Name}
	if r != nil {
		owner = &r.Policy.Meta
	}
	return report.Sender{
		Policy:              w.Describe(offline.PolicyKind, owner),
		Gateway:             w.DescribeGateway(s.AuthorizationPolicy.Gateway()),
		AuthorizationPolicy: offline.DescribeGenerated(&s.AuthorizationPolicy.Header),
		Rule:                rule, Hosts: s.Operation.Hosts, Methods: s.Operation.Methods, Paths: s.Operation.Paths, NotPaths: s.Operation.NotPaths,
		NotMethods: s.Operation.NotMethods, Ports: s.Operation.Ports,
	}
}

// guard returns the policy that holds a host, or the narrowest wildcard over it.
func (w explainer) guard(picture *preview.Picture, host string) *report.Policy {
	return w.Judge(picture.Guard(host))
}

// unaccepted returns the policies, but for the guard, that are not accepted and may be meant for a
// host: they or their target name it, or the target is not there to tell.
func (w explainer) unaccepted(host string, results map[string]*preview.Settled, guard *report.Policy) []report.Policy {
	var policies []report.Policy
	for _, id := range slices.Sorted(maps.Keys(results)) {
		r := results[id]
		if r.Problem == nil || !slices.ContainsFunc(w.intendedHosts(r.Policy), func(wide string) bool { return index.HostCovers(wide, host) }) {
			continue
		}
		if policy := w.Standing(r); guard == nil || guard.Object != policy.Object {
			policies = append(policies, policy)
		}
	}
	return policies
}

func (w explainer) intendedHosts(p *index.AuthPolicy) []string {
	var hosts []string
	for _, rule := range p.Spec.Rules {
		hosts = append(hosts, rule.Hosts...)
	}
	ref := p.Spec.TargetRef
	if route := w.Auth.Objects().Route(ref.Kind, p.Namespace, ref.Name); route != nil {
		return append(hosts, route.Hosts...)
	}
	if gateway := w.Auth.Objects().Gateways.Get(p.Namespace, ref.Name); gateway != nil && ref.Kind == index.GatewayKind {
		for _, listener := range gateway.Listeners {
			hosts = append(hosts, listener.Host)
		}
	}
	if hosts == nil {
		return []string{index.AnyHost}
	}
	return hosts
}

// guardOf returns the policy that guards a host, and those that may be meant to and are not accepted.
func (w explainer) guardOf(host string) (*report.Policy, []report.Policy) {
	picture := w.Auth.Present()
	guard := w.guard(picture, host)
	return guard, w.unaccepted(host, picture.Policies, guard)
}
