package generated

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

const (
	anonymous = `"authentication":{"everyone":{"anonymous":{}}}`
	// denyAll stands in for a scheme that is not valid.
	denyAll = `{` + anonymous + `,"authorization":{"deny-until-the-policy-is-valid":{"patternMatching":{"patterns":[{"predicate":"false"}]}}}}`
)

// PolicyConfig is what a policy's AuthConfig is made from.
type PolicyConfig struct {
	Policy *index.AuthPolicy
	// Key is the policy's LookupKey.
	Key string
	// Invalid has it deny every request.
	Invalid bool
	// Hosts are listed beside the lookup key. For those that are Alone, its guard also passes a request with no key.
	Hosts, Alone index.Hosts
	Labels       map[string]string
}

func configID(policy types.NamespacedName, epoch string) ID {
	if epoch == "" {
		return newID(Config, policy.Namespace, policy.Name)
	}
	return newID(Config, policy.Namespace, policy.Name, "epoch", epoch)
}

// Wanted returns the AuthConfig. It keeps the name of the one that the policy has, if any, since Authorino leaves a
// lookup key unlinked that moves between names.
func (c *PolicyConfig) Wanted(stored *Object) *Wanted {
	return c.wanted(stored, len(c.Alone), func() pattern {
		if len(c.Alone) == 0 {
			return keyIs(c.Key)
		}
		return pattern{Any: []pattern{keyIs(c.Key), {All: []pattern{keyIs(""), hostIsOneOf(c.Alone)}}}}
	})
}

// wanted takes a number that tells the forms of the guard apart.
func (c *PolicyConfig) wanted(stored *Object, form int, guard func() pattern) *Wanted {
	w := &Wanted{Place: Place{Owner: c.Policy.NamespacedName()}, schemeDigest: c.Policy.SchemeDigest, labels: c.Labels}
	if stored != nil {
		w.ID, w.epoch = stored.ID(), stored.epoch
	} else {
		w.ID = configID(w.Owner, "")
	}
	scheme := c.Policy.Spec.AuthScheme
	if c.Invalid {
		scheme, w.schemeDigest = []byte(denyAll), ""
	}
	w.digest = index.Digest(slices.Concat([]string{format, w.schemeDigest, strconv.Itoa(form)}, c.Alone, c.Hosts)...)
	w.spec = func(_ *Wanted, probe string) json.RawMessage {
		top := spec.FieldsOf(scheme)
		addGuard(top, guard())
		addStamp(top, c.Key)
		return withHosts(top, append(slices.Clip(c.Hosts), c.Key), probe)
	}
	return w
}

// Size returns about the AuthConfig's bytes.
func (c *PolicyConfig) Size() int {
	const guardAndStamp = 500
	return overhead + guardAndStamp + len(c.Policy.Spec.AuthScheme) + sizeOf(c.Hosts)
}

// OpenConfig returns a Gateway's anonymous AuthConfig. It stamps nothing, so its lookup key with a lock is a denial.
func OpenConfig(gateway types.NamespacedName, labels map[string]string) *Wanted {
	return &Wanted{
		ID: newID(Config, gateway.Namespace, "hostwarden", gateway.Name, "open"), Place: Place{Gateway: gateway},
		digest: index.Digest(format), labels: labels,
		spec: func(_ *Wanted, probe string) json.RawMessage {
			return withHosts(spec.FieldsOf([]byte(`{`+anonymous+`}`)), []string{OpenKey(gateway)}, probe)
		},
	}
}

// Trial returns an AuthConfig with a policy's scheme alone, for a dry run.
func Trial(p *index.AuthPolicy) *Object {
	w := Wanted{ID: newID(Config, p.Namespace, p.Name, "dry-run"), spec: func(_ *Wanted, probe string) json.RawMessage {
		return withHosts(spec.FieldsOf(p.Spec.AuthScheme), []string{"dry-run.hostwarden.invalid"}, probe)
	}}
	return w.Over(nil, nil)
}

func withHosts(top spec.Fields, hosts []string, probe string) json.RawMessage {
	if probe != "" {
		hosts = append(hosts, probe)
	}
	return with(top.Encode(), encode(hosts), "hosts")
}

// with returns a JSON object in which the field at a path has a value.
func with(object, value json.RawMessage, path ...string) json.RawMessage {
	if len(path) == 0 {
		return value
	}
	fields := spec.FieldsOf(object)
	if fields == nil {
		fields = spec.Fields{}
	}
	fields[path[0]] = with(fields[path[0]], value, path[1:]...)
	return fields.Encode()
}

// addStamp has a scheme return the lookup key as dynamic metadata, which is what the lock asks for. It comes before the
// scheme's own responses, since one of those that fails cancels the others of its priority.
func addStamp(top spec.Fields, key string) {
	stamp := `{"priority":-1,"plain":{"value":` + string(encode(key)) + `}}`
	top["response"] = with(top["response"], []byte(stamp), "success", "dynamicMetadata", spec.StampName)
}

// addGuard has a scheme deny the requests that Authorino's lookup by host brings to it, and that are not its own.
func addGuard(top spec.Fields, guard pattern) {
	top["authorization"] = with(top["authorization"], encode([]pattern{guard}), spec.GuardName, "patternMatching", "patterns")
	// A top-level condition that is false would skip the guard, and let the request through.
	if len(spec.ItemsOf(top["when"])) > 0 {
		top["when"] = encode([]map[string][]json.RawMessage{{"any": {encode(guard.not()), encode(spec.Fields{"all": top["when"]})}}})
	}
	// The requests that the guard denies carry other teams' credentials, which these steps could pass on.
	for _, section := range []string{"authentication", "callbacks"} {
		entries := spec.FieldsOf(top[section])
		for name, entry := range entries {
			entries[name] = with(entry, encode(append(spec.ItemsOf(spec.FieldsOf(entry)["when"]), encode(guard))), "when")
		}
		if entries != nil {
			top[section] = entries.Encode()
		}
	}
}

// pattern is one of Authorino's conditions.
type pattern struct {
	All       []pattern `json:"all,omitempty"`
	Any       []pattern `json:"any,omitempty"`
	Predicate string    `json:"predicate,omitempty"`
	Selector  string    `json:"selector,omitempty"`
	Operator  string    `json:"operator,omitempty"`
	Value     *string   `json:"value,omitempty"`
}

func keyIs(key string) pattern {
	return pattern{Selector: "context.context_extensions.host", Operator: "eq", Value: &key}
}

// hostIsOneOf matches the one spelling of some names for which Authorino's lookup agrees with routing.
func hostIsOneOf(names []string) pattern {
	expression := `^(?:` + strings.Join(lists.Map(names, regexp.QuoteMeta), "|") + `)(?::[0-9]+)?$`
	return pattern{Predicate: "request.host.matches(" + strconv.Quote(expression) + ")"}
}

func (p pattern) not() pattern {
	negated := pattern{Selector: p.Selector, Value: p.Value, Any: lists.Map(p.All, pattern.not), All: lists.Map(p.Any, pattern.not)}
	switch {
	case p.Predicate != "":
		negated.Predicate = "!" + p.Predicate
	case p.Operator != "":
		negated.Operator = "neq"
	}
	return negated
}
