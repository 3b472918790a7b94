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

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/serving"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/lists"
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
	req.Port, req.Headers = portOf(address, req), headers
	req.ServerName, _, _ = strings.Cut(req.Host, ":")
	req.Host = cmp.Or(headers["host"], req.Host)
	if !e.Rules.Has(options.Auth) {
		return nil, errors.New("--features leaves out auth, the job that checks requests")
	}
	out := &report.Request{Header: e.Header("explain request"), Method: req.Method, Host: req.Host, Path: req.Path, Verdict: report.Unknown}
	w := explainer{e.World(&out.Header)}
	if len(out.Errors) > 0 {
		return out, nil
	}
	out.Verdict = report.NotServed
	name, _, _ := strings.Cut(strings.ToLower(req.Host), ":")
	passages := w.Auth.Picture().Trace(req)
	servedAsItIs := slices.ContainsFunc(passages, func(p preview.Passage) bool { return !p.Conditional })
	for _, passage := range passages {
		if passage.Conditional && servedAsItIs {
			out.Others = append(out.Others, w.served(passage, name))
		} else {
			out.Routes = append(out.Routes, w.served(passage, name))
			out.Senders = append(out.Senders, lists.Map(passage.Senders, w.sender)...)
		}
	}
	w.addOthers(out, name, headers)
	// The worst outcome anywhere is the verdict, since DNS decides where the request goes.
	order := []report.Verdict{report.NotServed, report.Denied, report.Checked, report.Elsewhere, report.Unknown, report.Open}
	for _, served := range out.Routes {
		weaker := served.Verdict == report.Checked && out.Verdict == report.Checked && served.Judge.IsWeaker(out.Guard)
		if weaker || slices.Index(order, served.Verdict) > slices.Index(order, out.Verdict) {
			out.Verdict, out.Guard = served.Verdict, served.Judge
		}
	}
	if out.Verdict == report.Open || out.Verdict == report.NotServed {
		out.Guard = w.guard(name)
	}
	if w.Auth.Partial && out.Verdict != report.Checked {
		out.Verdict = report.Unknown // what could not be read may serve or protect it
	}
	out.Unaccepted = w.unaccepted(name, out.Guard)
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

func (w explainer) served(p preview.Passage, host string) report.Served {
	served := report.Served{
		Route: w.DescribeRoute(p.Route), Gateway: w.Describe(offline.GatewayKind, &p.Gateway.Meta), Conditional: p.Conditional,
		Verdict: report.Checked, Judge: w.Judge(p.Judge, host),
	}
	switch {
	case p.Denied == "" && p.Judge == nil && p.Unknown == "":
		served.Verdict, served.Reason = report.Open, p.Unprotected
	case p.Unknown != "" || !w.Vouches(p.Judge):
		served.Verdict, served.Reason = report.Unknown, cmp.Or(p.Unknown, "its policy is not reported as enforced")
	case p.Denied != "":
		served.Verdict, served.Reason = report.Denied, p.Denied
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

func (w explainer) sender(s preview.Sender) report.Sender {
	sender := report.Sender{
		Policy: w.Describe(offline.PolicyKind, &s.Scope.Policy.Meta), Gateway: w.Describe(offline.GatewayKind, &s.Scope.Gateway.Meta),
		AuthorizationPolicy: offline.DescribeGenerated(s.Scope.Check.ID), Rule: "spec.targetRef",
		Hosts: s.Spellings(), Methods: s.Methods, Paths: s.Paths, NotPaths: s.NotPaths, NotMethods: s.NotMethods,
	}
	if s.Index >= 0 {
		sender.Rule = fmt.Sprintf("spec.rules[%d]", s.Index)
	}
	for _, port := range s.Scope.Ports {
		if s.NotPorts != nil && !slices.Contains(s.NotPorts, port) {
			sender.Ports = append(sender.Ports, strconv.Itoa(int(port)))
		}
	}
	return sender
}

// guard returns the policy with the most specific host over a name, or nil.
func (w explainer) guard(host string) *report.Policy {
	return w.Judge(w.Auth.Picture().Guard(host), host)
}

// unaccepted returns the policies, but for the guard, that are not accepted and may be meant for a
// host: they or their target name it, or the target is not there to tell.
func (w explainer) unaccepted(host string, guard *report.Policy) (policies []report.Policy) {
	covers := func(wide string) bool { return index.HostCovers(wide, host) }
	for _, p := range w.Auth.Picture().Sorted {
		if p.Problem == nil || !slices.ContainsFunc(w.intendedHosts(p), covers) {
			continue
		}
		if policy := w.Standing(p); guard == nil || guard.Object != policy.Object {
			policies = append(policies, policy)
		}
	}
	return policies
}

func (w explainer) intendedHosts(p *auth.Policy) []string {
	hosts := slices.Clone(p.Hosts)
	for _, rule := range p.Spec.Rules {
		hosts = append(hosts, rule.Hosts...)
	}
	if route := w.Auth.Routes[p.Target]; route != nil {
		hosts = append(hosts, route.Hosts...)
	}
	if hosts == nil {
		return []string{index.AnyHost}
	}
	return hosts
}

// candidate is a rule that fits a request.
type candidate struct {
	*inventory.Row
	way inventory.Way
	// width is 0 for a rule that names the very host, and grows with each wider wildcard.
	width int
	// asksMore says that it also looks at something that the request does not give.
	asksMore bool
}

func (c candidate) compare(other candidate) int {
	return cmp.Or(c.width-other.width, c.way.Compare(other.way.Rule))
}

// addOthers adds what the auth job does not know: other people's auth, and whatever else serves the request.
func (w explainer) addOthers(out *report.Request, host string, headers map[string]string) {
	byVia, covering := map[string][]candidate{}, index.HostAndWider(host)
	named := len(out.Routes) > 0
	for row, way := range inventory.Ways(inventory.Survey(w.World, &out.Header).Rows) {
		c := candidate{Row: row, way: way, width: slices.Index(covering, row.Host)}
		// In a class, a wildcard stands for one label.
		tooWide := row.Gateway == nil && c.width > 1 && row.Host != index.AnyHost
		if c.width < 0 || tooWide || way.Access == report.AccessNotServed || !way.HasPath(out.Path) || !c.fits(out.Method, headers) {
			continue
		}
		byVia[row.Via()] = append(byVia[row.Via()], c)
		named = named || row.Host != index.AnyHost
	}
	traced := sets.New(lists.Map(out.Routes, func(s report.Served) string { return s.Gateway.String() })...)
	for _, via := range slices.Sorted(maps.Keys(byVia)) {
		for _, c := range best(byVia[via]) {
			switch served := c.served(); {
			case traced.Has(via) && c.IsRoute():
				c.amend(out.Routes)
			case c.IsRoute() && c.Access != report.AccessUnknown && c.Access != report.AccessExternal:
			case c.Host == index.AnyHost && named: // what is for every host is a last resort
			case c.asksMore && !slices.Contains(out.Others, served):
				out.Others = append(out.Others, served)
			case !c.asksMore && !slices.Contains(out.Routes, served):
				out.Routes = append(out.Routes, served)
			}
		}
	}
}

// best returns the candidates that serve the request, after those that a header or a query would bring in. Controllers
// differ on which of two equal matches wins.
func best(candidates []candidate) []candidate {
	slices.SortStableFunc(candidates, candidate.compare)
	sure := slices.IndexFunc(candidates, func(c candidate) bool { return !c.asksMore })
	return lists.Where(candidates, func(c candidate) bool { return sure < 0 || c.compare(candidates[sure]) <= 0 })
}

// fits is true also if that takes more headers, or turns on a kind of condition that we do not read.
func (c *candidate) fits(method string, headers map[string]string) bool {
	given := map[string]string{serving.MethodIs: method}
	for name, value := range headers {
		given[serving.Header(name)] = value
	}
	for _, condition := range c.way.Conditions {
		name, wanted, hasValue := strings.Cut(condition, "=")
		value, isGiven := given[name]
		if isGiven && hasValue && value != wanted {
			return false
		}
		c.asksMore = c.asksMore || !isGiven
	}
	return true
}

func (c candidate) served() report.Served {
	served := report.Served{
		Route: c.Object, Gateway: *cmp.Or(c.Gateway, &report.Object{Kind: "IngressClass", Name: cmp.Or(c.Class, "(unset)")}),
		Verdict: report.Open, Conditional: c.asksMore, Reason: "no AuthPolicy can guard its kind, and no other login is known",
	}
	switch {
	case c.way.Access == report.AccessExternal:
		served.Verdict, served.Reason = report.Elsewhere, "by the "+c.way.Guards[0].By+" of "+c.way.Guards[0].Object.Describe().String()
	case c.way.Access == report.AccessUnknown:
		served.Verdict, served.Reason = report.Unknown, "its Gateway or its policies are not known"
	case c.way.Guards != nil:
		served.Verdict, served.Reason = report.Unknown, c.way.Guards[0].Object.Describe().String()+" asks only some requests for a login"
	}
	return served
}

// amend gives other people's auth to a route that no policy of ours checks.
func (c candidate) amend(routes []report.Served) {
	for i, s := range routes {
		if s.Route == c.Object && s.Gateway == *c.Gateway && s.Verdict == report.Open && c.way.Guards != nil {
			routes[i] = c.served()
		}
	}
}
