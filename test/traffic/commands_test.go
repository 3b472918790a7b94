//go:build traffic

package traffic

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/stack"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// commands compares what `explain request` and `hosts` say with what Envoy did.
type commands struct {
	// source has the flags that name the cluster, or a file.
	source []string
	// objects tell which routes a backend has.
	objects []*unstructured.Unstructured
	// othersRefuse is set where a check that is not hostwarden's may refuse a request. The commands know nothing of such.
	othersRefuse bool
	// unsettled is set where the objects in force are not the intended ones. The commands may then say "unknown".
	unsettled bool

	rows      []row
	explained map[string]explanation
}

type reference struct{ Kind, Namespace, Name string }

func (r reference) String() string { return r.Kind + " " + r.Namespace + "/" + r.Name }

type row struct {
	Host, Access string
	Object       reference
}

type judge struct {
	Object          reference
	NeedsCredential string
}

type explanation struct {
	Verdict string
	Guard   judge
	Routes  []struct {
		Route   reference
		Verdict string
		Judge   judge
	}
}

// run decodes a command's report. Its exit code says only whether it has findings.
func (c *commands) run(ctx context.Context, report any, args ...string) error {
	out, err := tools.Run(ctx, site.Dir, nil, binary, slices.Concat(args, c.source, []string{"-o", "json"})...)
	if json.Unmarshal([]byte(out), report) == nil {
		return nil
	}
	return fmt.Errorf("no report: %w", err)
}

var (
	plainHost = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)
	plainPath = regexp.MustCompile(`^(/\.?[\w-][\w.-]*)*/?$`)
)

// isPlain reports whether an ordinary client would send a request so.
func isPlain(r stack.Request) bool {
	return plainHost.MatchString(r.Host) && plainPath.MatchString(r.Target) && (r.SNI == "" || r.SNI == r.Host) &&
		!slices.ContainsFunc(r.Headers, func(header string) bool { return strings.HasPrefix(header, "Host: ") })
}

func isRefusal(a stack.Answer) bool {
	return a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden
}

// routedHost is the name by which Envoy picks a virtual host.
func routedHost(r stack.Request) string {
	host := r.Host
	if rest, absolute := strings.CutPrefix(r.Target, "http://"); absolute {
		host, _, _ = strings.Cut(rest, "/")
	}
	if colon := strings.LastIndex(host, ":"); colon >= 0 {
		host = host[:colon]
	}
	return strings.ToLower(host)
}

func covers(pattern, host string) bool {
	suffix, isWildcard := strings.CutPrefix(pattern, "*")
	return pattern == host || isWildcard && strings.HasSuffix(host, suffix)
}

// compare returns where the commands disagree with the answer to a request that had no credential.
func (c *commands) compare(ctx context.Context, r stack.Request, answer stack.Answer) (faults []string) {
	reached := answer.Backend != ""
	// An odd request may be refused for its oddness.
	if !reached && (!isRefusal(answer) || !isPlain(r) || c.othersRefuse) {
		return nil
	}
	// Envoy may cut a port off before it routes, so the host that counts is the one that the backend has seen.
	routed := r
	if reached && strings.Count(r.Host, ":") > 1 {
		routed.Host = answer.Host
	}
	for _, check := range []func(context.Context, stack.Request, stack.Answer) error{c.compareHosts, c.compareExplain} {
		if err := check(ctx, routed, answer); err != nil {
			faults = append(faults, fmt.Sprintf("%.200s => %s, but %v", r, answer, err))
		}
	}
	return faults
}

func (c *commands) routesTo(backend string, route reference) bool {
	return slices.ContainsFunc(c.objects, func(obj *unstructured.Unstructured) bool {
		return stack.ID(obj) == route.String() && slices.Contains(stack.Backends(obj), backend)
	})
}

// compareHosts wants a row that allows for the answer. A row shows the weakest of its requests.
func (c *commands) compareHosts(ctx context.Context, r stack.Request, answer stack.Answer) error {
	if c.rows == nil {
		var report struct{ Hosts []row }
		if err := c.run(ctx, &report, "hosts"); err != nil {
			return err
		}
		c.rows = report.Hosts
	}
	truthful := []string{"checked", "partly-open", "denied", "anonymous"}
	if answer.Backend != "" {
		truthful = []string{"open", "partly-open", "anonymous"}
	}
	if c.unsettled {
		truthful = append(truthful, "unknown")
	}
	var said []row
	for _, each := range c.rows {
		if covers(each.Host, routedHost(r)) && (answer.Backend == "" || c.routesTo(answer.Backend, each.Object)) {
			said = append(said, each)
		}
	}
	if !slices.ContainsFunc(said, func(each row) bool { return slices.Contains(truthful, each.Access) }) {
		return fmt.Errorf("hosts says %v", said)
	}
	return nil
}

func (c *commands) compareExplain(ctx context.Context, r stack.Request, answer stack.Answer) error {
	// A URL has one name for both the SNI and the Host header, and no room for what is no host name.
	host := routedHost(r)
	if r.SNI != "" && r.SNI != host || !plainHost.MatchString(host) || !strings.HasPrefix(r.Target, "/") {
		return nil
	}
	scheme := map[bool]string{false: "http", true: "https"}[r.SNI != ""]
	args := []string{"explain", "request", r.Method, fmt.Sprintf("%s://%s:%d%s", scheme, host, r.Port, r.Target)}
	if strings.Contains(r.Host, ":") {
		args = append(args, "-H", "Host: "+r.Host)
	}
	for _, header := range r.Headers {
		args = append(args, "-H", header)
	}
	said, known := c.explained[fmt.Sprint(args)]
	if !known {
		// To refuse an odd URL is to say nothing of it.
		if err := c.run(ctx, &said, args...); err != nil && isPlain(r) {
			return err
		}
		if c.explained == nil {
			c.explained = map[string]explanation{}
		}
		c.explained[fmt.Sprint(args)] = said
	}
	if abstains := said.Verdict == "" || said.Verdict == "unknown" && c.unsettled; !abstains && !said.agrees(answer) {
		return fmt.Errorf("explain says %+v", said)
	}
	return nil
}

// agrees allows for several routes in an explanation, as where two Gateways serve a host. Its verdict is then the weakest.
func (said explanation) agrees(answer stack.Answer) bool {
	lets := func(verdict string, by judge) bool {
		return verdict == "open" || verdict == "checked" && by.NeedsCredential != "always"
	}
	if answer.Backend != "" {
		return lets(said.Verdict, said.Guard)
	}
	refuses := func(verdict string, by judge) bool {
		return verdict == "denied" || verdict == "checked" && by.NeedsCredential != "never"
	}
	agreed := refuses(said.Verdict, said.Guard)
	for _, route := range said.Routes {
		agreed = agreed || refuses(route.Verdict, route.Judge)
	}
	return agreed
}
