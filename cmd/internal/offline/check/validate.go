package check

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/openapi"
)

// maxDepth bounds the nesting of our own kinds, whose generated objects grow with its square when printed.
const maxDepth = 100

// faults is what the API server would have against a definition before any webhook sees it.
type faults struct {
	// fatal is a fault with which the rules would judge another object than the one that was meant.
	fatal string
	// upperCase is a host that the rules still understand, so that a duplicate shows in the same run.
	upperCase string
	// other is one that a rule may word better.
	other string
}

func validate(d *offline.Object) faults {
	if d.NameFault != "" {
		return faults{fatal: d.NameFault}
	}
	if schema := openapi.Own(string(d.Kind)); schema != nil {
		return validateOwn(d, schema)
	}
	return validateHosts(d)
}

func validateOwn(d *offline.Object, schema *openapi.Schema) faults {
	var object map[string]any
	_ = json.Unmarshal(d.JSON, &object) // read has decoded it before
	if depthOf(object) > maxDepth {
		return faults{fatal: fmt.Sprintf("it is nested more than %d levels deep", maxDepth)}
	}
	anything := &openapi.Schema{KeepsUnknown: true}
	metadata := &openapi.Schema{Properties: map[string]*openapi.Schema{}}
	for field := range reflect.TypeFor[metav1.ObjectMeta]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		metadata.Properties[name] = anything
	}
	whole := openapi.Schema{
		Properties: map[string]*openapi.Schema{"apiVersion": anything, "kind": anything, "metadata": metadata, "spec": schema,
			"status": anything},
		Required: []string{"spec"},
	}
	problems := whole.Check(object, "")
	switch {
	case d.Kind == offline.PolicyKind && hasKuadrantLayout(object):
		return faults{fatal: "it has Kuadrant's layout; " +
			"here the scheme belongs in spec.authScheme, and spec.rules is a list of the hosts, methods and paths to check"}
	case problems.Unknown != nil:
		return faults{fatal: unknownFields(problems) + fmt.Sprintf(": kubectl refuses that, and other tools drop it; "+
			"see kubectl explain %s.spec --api-version=%s", strings.ToLower(string(d.Kind)), object["apiVersion"])}
	}
	return faults{other: listProblems(problems.Invalid)}
}

// hasKuadrantLayout reports whether a policy has its scheme in rules, defaults.rules or overrides.rules.
func hasKuadrantLayout(policy map[string]any) bool {
	spec, _ := policy["spec"].(map[string]any)
	return slices.ContainsFunc([]any{spec, spec["defaults"], spec["overrides"]}, func(part any) bool {
		fields, _ := part.(map[string]any)
		rules, _ := fields["rules"].(map[string]any)
		return rules["authentication"] != nil || rules["authorization"] != nil || rules["response"] != nil || rules["metadata"] != nil
	})
}

func depthOf(value any) int {
	var children []any
	switch value := value.(type) {
	case map[string]any:
		children = slices.Collect(maps.Values(value))
	case []any:
		children = value
	default:
		return 0
	}
	deepest := 0
	for _, child := range children {
		deepest = max(deepest, depthOf(child))
	}
	return 1 + deepest
}

// hostName is what Contour's CRD, the Gateway API's and Ingress all take.
var hostName = regexp.MustCompile(`^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)

// validateHosts looks at the hosts as they are written, since the rules see them in lower case.
func validateHosts(d *offline.Object) faults {
	// No kind that we read has one of these fields with another meaning.
	var spec struct {
		VirtualHost struct{ FQDN string }
		Hostnames   []string
		Listeners   []struct{ Hostname string }
		Rules       []struct{ Host string }
		TLS         []struct{ Hosts []string }
	}
	_ = json.Unmarshal(d.Spec, &spec) // a field of the wrong type is reported when the object is stored
	var problems []string
	understood := true
	check := func(host, field string, indexes ...any) {
		if host == "" || hostName.MatchString(host) {
			return
		}
		wayOut := "write it in lower case"
		if !hostName.MatchString(strings.ToLower(host)) {
			wayOut, understood = "write one such as shop.example.com", false
			if offline.Placeholder.MatchString(host) {
				wayOut = "fill in the placeholder first"
			}
		}
		problems = append(problems,
			fmt.Sprintf("%s: %q is not a host name, so the API server refuses it; %s", fmt.Sprintf(field, indexes...), host, wayOut))
	}
	check(spec.VirtualHost.FQDN, "spec.virtualhost.fqdn")
	for i, host := range spec.Hostnames {
		check(host, "spec.hostnames[%d]", i)
	}
	for i, listener := range spec.Listeners {
		check(listener.Hostname, "spec.listeners[%d].hostname", i)
	}
	for i, rule := range spec.Rules {
		check(rule.Host, "spec.rules[%d].host", i)
	}
	for i, tls := range spec.TLS {
		for n, host := range tls.Hosts {
			check(host, "spec.tls[%d].hosts[%d]", i, n)
		}
	}
	if understood {
		return faults{upperCase: listProblems(problems)}
	}
	return faults{fatal: listProblems(problems)}
}

// listProblems spells out the first few.
func listProblems(problems []string) string {
	const most = 5
	if len(problems) > most {
		problems = append(problems[:most:most], fmt.Sprintf("and %d more", len(problems)-most))
	}
	return strings.Join(problems, "; ")
}
