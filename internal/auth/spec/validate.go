// Package spec owns what can be said of one AuthPolicy on its own: its rules and their paths, its scheme,
// and the limits of both.
package spec

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/index"
)

// Problem is why a policy is not accepted.
type Problem struct {
	// Reason is that of the Accepted condition.
	Reason string
	// Message names the field, the cause and the way out.
	Message string
}

// Problemf returns a Problem with a formatted message.
func Problemf(reason, format string, args ...any) *Problem {
	return &Problem{reason, fmt.Sprintf(format, args...)}
}

// Invalid is Problemf for the most common reason.
func Invalid(format string, args ...any) *Problem {
	return Problemf(index.ReasonInvalid, format, args...)
}

// Options holds the flags that say which specs are valid.
type Options struct {
	// PlatformNamespaces may read every namespace's Secrets.
	PlatformNamespaces []string
}

// Validate makes the checks that need no other object, and returns the first problem.
func Validate(p *index.AuthPolicy, opts Options) *Problem {
	if p.Oversize != "" {
		return Problemf(index.ReasonTooLarge, "%s: is larger than %d KiB; shorten it, split the target, or let Authorino fetch large policies",
			p.Oversize, index.MaxFieldBytes>>10)
	}
	spec := p.Spec
	if problem := cmp.Or(checkTargetRef(spec.TargetRef), checkScheme(spec.AuthScheme)); problem != nil {
		return problem
	}
	return cmp.Or(opts.checkNeighbours(spec.AuthScheme, p.Namespace), checkRules(spec.Rules), checkOverrides(spec))
}

// checkTargetRef refuses a reference that can name no target.
func checkTargetRef(ref index.TargetRef) *Problem {
	switch {
	case ref.Group != index.GatewayGroup:
		return Invalid("spec.targetRef.group: %q is not supported; use %s", ref.Group, index.GatewayGroup)
	case ref.Kind != index.RouteKind && ref.Kind != index.GRPCRouteKind && ref.Kind != index.GatewayKind:
		return Invalid("spec.targetRef.kind: %q is not supported; use HTTPRoute, GRPCRoute or Gateway", ref.Kind)
	case validation.IsDNS1123Subdomain(ref.Name) != nil:
		return Invalid("spec.targetRef.name: %q is no object's name; name the %s alone, which must be in the policy's namespace", ref.Name, ref.Kind)
	}
	return nil
}

func checkOverrides(spec index.AuthPolicySpec) *Problem {
	overrides := spec.Overrides
	switch {
	case overrides == nil:
		return nil
	case spec.TargetRef.Kind != index.GatewayKind:
		return Invalid("spec.overrides: only a Gateway's policy can be overridden; remove the field")
	case !slices.Contains([]string{"", "All", "Same", "Selector", "None"}, overrides.From):
		return Invalid("spec.overrides.from: %q is unknown; use All, Same, Selector or None", overrides.From)
	case !slices.Contains([]string{"", "Allowed", "Refused"}, overrides.Anonymous):
		return Invalid("spec.overrides.anonymous: %q is unknown; use Allowed or Refused", overrides.Anonymous)
	case (overrides.From == "Selector") != (overrides.Selector != nil):
		return Invalid("spec.overrides.selector: goes with from: Selector, and only with that; set both or neither")
	}
	for i, issuer := range overrides.Issuers {
		if u, err := url.Parse(issuer); err != nil || u.Host == "" {
			return Invalid("spec.overrides.issuers[%d]: is no URL; write it as the schemes write their jwt.issuerUrl", i)
		}
	}
	if _, err := metav1.LabelSelectorAsSelector(overrides.Selector); err != nil {
		return Invalid("spec.overrides.selector: %v", err)
	}
	return nil
}

func checkRules(rules []index.Rule) *Problem {
	for i, rule := range rules {
		if problem := cmp.Or(
			checkEach(i, "hosts", rule.Hosts, checkHost),
			checkEach(i, "methods", rule.Methods, checkMethod),
			checkEach(i, "notMethods", rule.NotMethods, checkExceptMethod),
			checkEach(i, "paths", rule.Paths, checkPath),
			checkEach(i, "notPaths", rule.NotPaths, checkPath),
		); problem != nil {
			return problem
		}
	}
	return nil
}

func checkEach(rule int, field string, values []string, check func(string) error) *Problem {
	for i, value := range values {
		if err := check(value); err != nil {
			return Invalid("spec.rules[%d].%s[%d]: %q %v", rule, field, i, value, err)
		}
	}
	return nil
}

func checkHost(host string) error {
	switch {
	case host == index.AnyHost:
	case strings.ContainsAny(host, ":/"):
		return errors.New("is more than a host name; leave out the scheme, the port and the path")
	case host != strings.ToLower(host):
		return fmt.Errorf("has upper-case letters, which Authorino would not match; write %q", strings.ToLower(host))
	case validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*.")) != nil:
		return errors.New("is not a host name; write one such as api.example.com or *.example.com")
	}
	return nil
}

// checkMethod knows a closed list, because a misspelt method would leave the real one open.
func checkMethod(method string) error {
	const (
		common = "GET HEAD POST PUT PATCH DELETE OPTIONS CONNECT TRACE"
		others = " QUERY PURGE SEARCH REPORT COPY MOVE LOCK UNLOCK MKCOL MKCALENDAR PROPFIND PROPPATCH " + anyValue
	)
	upper := strings.ToUpper(method)
	switch {
	case !slices.Contains(strings.Fields(common+others), upper):
		return fmt.Errorf("is not a known HTTP method; use one of %s, or leave methods out to cover all", strings.ReplaceAll(common, " ", ", "))
	case method != upper:
		return fmt.Errorf("never matches, since Istio compares methods by case; write %q", upper)
	}
	return nil
}

func checkExceptMethod(method string) error {
	if method == anyValue {
		return errors.New("is every method, so the rule would check nothing; name the methods")
	}
	return checkMethod(method)
}
