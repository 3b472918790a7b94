package diff

import (
	"crypto/sha256"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/serving"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// fields has the values of an object by their paths, such as spec.listeners[0].port. The values may be secrets.
type fields map[string]string

// maxDepth bounds a path. Whatever lies deeper is compared as one value.
const maxDepth = 8

// add adds all of a value, but for the paths that are known to be harmless, which may be nil.
func (f fields) add(path string, data json.RawMessage, harmless *regexp.Regexp) fields {
	var value any
	_ = json.Unmarshal(data, &value) // it was decoded before, or is absent
	f.addValue(path, value, harmless, maxDepth)
	return f
}

// defaults are values that a CRD fills in, so that an object in a file equals its stored self.
var defaults = regexp.MustCompile(`(allowedRoutes\.namespaces\.from="Same"|tls\.mode="Terminate"|addresses\[\d+\]\.type="IPAddress"|` +
	`\.group="gateway\.networking\.k8s\.io"|\.statusCode=302|\.wildcardPolicy="None"|\.strategy="atomic")$`)

func (f fields) addValue(path string, value any, harmless *regexp.Regexp, depth int) {
	if value == nil || harmless != nil && harmless.MatchString(path) {
		return
	}
	object, _ := value.(map[string]any)
	list, isList := value.([]any)
	if depth == 0 || len(object) == 0 && !isList {
		if text := string(offline.Encode(value)); !defaults.MatchString(path + "=" + text) {
			f[path] = text
		}
		return
	}
	for name, part := range object {
		f.addValue(path+"."+index.Clip(name), part, harmless, depth-1)
	}
	for i, item := range list {
		f.addValue(path+"["+strconv.Itoa(i)+"]", item, harmless, depth-1)
	}
}

// differences returns, sorted, the paths whose values differ. Of a field that only one side has, it leaves out what is below.
func differences(was, now fields) []string {
	paths := lists.Where(sets.KeySet(was).Union(sets.KeySet(now)).UnsortedList(), func(path string) bool { return was[path] != now[path] })
	if paths == nil {
		return nil
	}
	above := func(f fields) sets.Set[string] {
		all := sets.New[string]()
		for path := range f {
			for ; path != ""; path = path[:max(strings.LastIndexByte(path, '.'), 0)] {
				all.Insert(path)
			}
		}
		return all
	}
	shared := above(was).Intersection(above(now)).Insert("", "spec", "spec.rules[]", "spec.routes[]", "spec.http[]")
	paths = lists.Without(paths, func(path string) bool { return shared.Has(path) && was[path]+now[path] == "{}" })
	return lists.Set(lists.Map(paths, func(path string) string {
		for !strings.HasPrefix(path, "metadata.") && !shared.Has(path[:max(strings.LastIndexByte(path, '.'), 0)]) {
			path = path[:strings.LastIndexByte(path, '.')]
		}
		return path
	}))
}

// part is the fields of one object that decide who reaches what.
type part struct {
	object *offline.Object
	fields fields
	digest string
}

func newPart(o *offline.Object, f fields) *part {
	sum := sha256.Sum256(offline.Encode(f))
	return &part{o, f, string(sum[:])}
}

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(patterns, "|") + `)$`)
}

// Each of these has the fields that are known to let nobody through, or that are compared in another way. All others count.
var (
	harmlessInPolicy = anyOf(`spec\.authScheme\.(response|callbacks)`)
	// targets are compared through the rows that a policy guards.
	harmlessInGuard = anyOf(harmlessInPolicy.String(), `spec\.targetRefs?`)

	harmlessInWhole = anyOf(harmlessInPolicy.String(), `spec\.servers\[\d+\]\.tls\.credentialName`)

	harmlessInGateway  = anyOf(`spec\.listeners`)
	harmlessInListener = anyOf(`.*\]\.tls\.certificateRefs`)

	harmlessInHolder = anyOf(
		// Its hosts, its class and its rules.
		`spec\.(hostnames|hosts?|subdomain|virtualhost\.fqdn|ingressClassName|parentRefs|gateways)`,
		`spec\.(rules|routes|includes|http|tcp|defaultBackend|path|to|alternateBackends|port)`,
		// Its certificates.
		`spec\.tls\[\d+\]`, `spec\.(virtualhost\.)?tls\.(secretName|termination|key|\w*[cC]ertificate)`,
	)
	harmlessInRule = anyOf(
		`spec\.\w+\[\]\.(name|matches|match|conditions|delegate)`,
		// Its backends, and how it talks to them.
		`spec\.\w+\[\]\.(backendRefs|services|route)\[\d+\]\.(name|namespace|group|kind|port|weight|protocol|destination)`,
		`spec\.\w+\[\]\.(timeout\w*|retr\w*|sessionPersistence|loadBalancerPolicy|healthCheckPolicy|enableWebsockets)`,
		`.*\.(responseHeaderModifier|responseHeadersPolicy|headers\.response|filters\[\d+\]\.type)`,
	)

	// controllerAnnotation matches those by which a controller is configured, and harmlessAnnotation the ones for tuning.
	controllerAnnotation = regexp.MustCompile(
		`^[^/]*(ingress\.kubernetes\.io|nginx\.(org|com)|haproxy|projectcontour\.io|konghq\.com|cilium)`)
	harmlessAnnotation = regexp.MustCompile(
		`timeout|buffer|body-size|retr(y|ies)|affinity|balance|session-cookie|healthcheck|ingress\.class$`)
)

// holderFields returns what decides over all the rules of an object.
func holderFields(o *offline.Object) fields {
	f := fields{"metadata.namespace": o.Namespace}.add("spec", o.Spec, harmlessInHolder)
	delete(f, "spec") // an empty one
	for name, value := range o.Metadata.Annotations {
		if controllerAnnotation.MatchString(name) && !harmlessAnnotation.MatchString(name) {
			f["metadata.annotations."+name] = strconv.Quote(value)
		}
	}
	return f
}

// ruleFields returns what a rule does beside passing its requests on.
func ruleFields(rule *serving.Rule) fields {
	f := fields{"metadata.namespace": rule.Object.Namespace}.add(rule.Field, rule.JSON, harmlessInRule)
	delete(f, rule.Field)                  // an empty one
	if rule.Answers && rule.Position > 0 { // it shields only the rules after it
		f[rule.Field] = strconv.Itoa(rule.Position)
	}
	return f
}

// guardFields returns what a policy, ours or not, asks of a request. It finds its Secrets in its own namespace.
func guardFields(o *offline.Object) fields {
	return fields{"kind": string(o.Kind), "metadata.namespace": o.Namespace}.add("spec", o.Spec, harmlessInGuard)
}

// gatewayFields names each listener in its path, so that their order does not count.
func gatewayFields(o *offline.Object) fields {
	f := fields{}.add("spec", o.Spec, harmlessInGateway)
	var spec struct{ Listeners []json.RawMessage }
	o.ReadSpec(&spec)
	for _, written := range spec.Listeners {
		var l struct{ Name string }
		_ = json.Unmarshal(written, &l) // the world has decoded it
		f.add("spec.listeners["+l.Name+"]", written, harmlessInListener)
	}
	return f
}
