package authgen

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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

func problemf(reason, format string, args ...any) *Problem {
	return &Problem{reason, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *Problem {
	return problemf(index.ReasonInvalid, format, args...)
}

// Validate makes the checks that need no other object, and returns the first problem.
func Validate(spec index.AuthPolicySpec, opts Options) *Problem {
	return cmp.Or(checkTargetRef(spec.TargetRef), checkScheme(spec.AuthScheme), checkRules(spec.Rules, opts))
}

func checkTargetRef(ref index.TargetRef) *Problem {
	switch {
	case ref.Group != index.GatewayGroup:
		return invalid("spec.targetRef.group: %q is not supported; use %s", ref.Group, index.GatewayGroup)
	case ref.Kind != index.RouteKind && ref.Kind != index.GatewayKind:
		return invalid("spec.targetRef.kind: %q is not supported; use HTTPRoute or Gateway", ref.Kind)
	case validation.IsDNS1123Subdomain(ref.Name) != nil:
		return invalid("spec.targetRef.name: %q is no object's name; name the %s alone, which must be in the policy's namespace", ref.Name, ref.Kind)
	}
	return nil
}

// checkScheme never quotes a value, since a scheme may hold secrets.
func checkScheme(scheme json.RawMessage) *Problem {
	const spellItOut = "name a method, or spell anonymous access out as authentication: {everyone: {anonymous: {}}}"
	var fields, methods map[string]json.RawMessage
	if len(scheme) > 0 && json.Unmarshal(scheme, &fields) != nil {
		return invalid("spec.authScheme: must be an object: the spec of an AuthConfig, without hosts")
	}
	if fields["hosts"] != nil {
		return invalid("spec.authScheme.hosts: hosts are computed from the target; remove the field, and narrow them in spec.rules[].hosts")
	}
	if fields["identity"] != nil {
		return invalid("spec.authScheme.identity: AuthConfig v1beta3 has no such field and would drop it; use spec.authScheme.authentication")
	}
	if raw := fields["authentication"]; raw != nil && json.Unmarshal(raw, &methods) != nil {
		return invalid("spec.authScheme.authentication: must be a map from names to methods, such as {keys: {apiKey: ...}}")
	}
	if len(methods) == 0 {
		return invalid("spec.authScheme.authentication: is missing or empty, so Authorino would let everyone in; %s", spellItOut)
	}
	for _, name := range slices.Sorted(maps.Keys(methods)) {
		// The API server drops a null even in a strict write, which could leave no method at all.
		var method map[string]json.RawMessage
		if json.Unmarshal(methods[name], &method) != nil || len(method) == 0 {
			return invalid("spec.authScheme.authentication[%q]: holds no method; %s", name, spellItOut)
		}
	}
	return nil
}

func checkRules(rules []index.Rule, opts Options) *Problem {
	for i, rule := range rules {
		if problem := cmp.Or(
			checkEach(i, "hosts", rule.Hosts, opts.checkHost),
			checkEach(i, "methods", rule.Methods, checkMethod),
			checkEach(i, "paths", rule.Paths, checkPath),
		); problem != nil {
			return problem
		}
	}
	return nil
}

func checkEach(rule int, field string, values []string, check func(string) error) *Problem {
	for i, value := range values {
		if err := check(value); err != nil {
			return invalid("spec.rules[%d].%s[%d]: %q %v", rule, field, i, value, err)
		}
	}
	return nil
}

const catchAllDanger = "would capture other policies' requests that name a port"

func (o Options) checkHost(host string) error {
	switch {
	case host == index.AnyHost && o.AllowCatchAllHost:
	case host == index.AnyHost:
		return errors.New(catchAllDanger + "; name the hosts, or run hostwarden with --allow-catch-all-host")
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

// checkServed refuses a rule's host that is not wholly among the target's.
func checkServed(rules []index.Rule, t target) *Problem {
	for i, rule := range rules {
		if problem := checkEach(i, "hosts", rule.Hosts, func(host string) error {
			if covers(t.hosts, host) {
				return nil
			}
			return fmt.Errorf("is not served by %s, whose hosts are %s; use one of those, or add it to the target first", t.name, brief(t.hosts))
		}); problem != nil {
			return problem
		}
	}
	return nil
}

func covers(hosts []string, host string) bool {
	return slices.ContainsFunc(hosts, func(wide string) bool { return index.HostCovers(wide, host) })
}

// brief joins the first few values.
func brief(values []string) string {
	const most = 5
	if len(values) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(values[:most], ", "), len(values)-most)
	}
	return strings.Join(values, ", ")
}
