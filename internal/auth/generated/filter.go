package generated

import (
	"encoding/json"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

const (
	extAuthzFilter = "envoy.filters.http.ext_authz"
	rbacFilter     = "envoy.filters.http.rbac"
	lockFilter     = "hostwarden.lock"
	// sendFilter lets a route send requests to Authorino, by leaving the metadata that a check would. It comes before
	// Istio's filter for the checks, so one that matches writes over it, and none is turned off.
	sendFilter = "hostwarden.send"
	envoyType  = "type.googleapis.com/envoy.extensions.filters."
	// fromIstio127 matches the versions of the proxies that may get a patch. Older ones would get it on every host, or on
	// every Gateway of the namespace.
	fromIstio127 = `^(1\.(2[7-9]|[3-9][0-9])|[2-9])`
)

// Setting is a lookup key and a lock, which one patch sets together. A route's beats its virtual host's, and that the
// route table's. Nothing in it may be changed.
type Setting struct {
	// Key is empty where Authorino is to go by the Host header.
	Key  string
	Lock Lock
	// Size is about the bytes of its patch.
	Size int

	// digest is filled on demand.
	digest string
}

// NewSetting returns one with its size.
func NewSetting(key string, lock Lock) *Setting {
	const emptyPatch = 800
	return &Setting{Key: key, Lock: lock, Size: emptyPatch + lock.Size()}
}

// FilterSize returns about the bytes of a filter that has a setting in some patches.
func FilterSize(patches int, s *Setting) int { return overhead + patches*s.Size }

func (s *Setting) fingerprint() string {
	if l := s.Lock; s.digest == "" {
		s.digest = digestOf([][]Rule{l.Covers, l.Only}, s.Key, l.Stamp, l.SendsTo, strconv.FormatBool(l.AnyCheck), strconv.FormatBool(l.Only == nil))
	}
	return s.digest
}

// RulePatch gives a setting to the Envoy routes that have a rule's name.
type RulePatch struct {
	Name string
	*Setting
	// OnlyRedirect keeps the patch from a rule that takes the name, or is edited, and passes requests on.
	OnlyRedirect bool
}

// BaseFilter returns what a Gateway needs once: the lock itself, and the filter that keeps unreadable paths from
// Authorino. For a wildcard routes may send, and the Host header loses its port, which no check for one would match.
func BaseFilter(gateway types.NamespacedName, hasWildcard bool) *Wanted {
	return newFilter(Place{Gateway: gateway}, []string{"base"}, digestOf(nil, strconv.FormatBool(hasWildcard)), func(string) []patch {
		patches := []patch{
			insertBefore("envoy.filters.http.router", lockFilter, typedConfig{}),
			insertBefore(extAuthzFilter, "hostwarden.paths", typedConfig{Rules: unreadablePathRules()}),
		}
		if hasWildcard {
			manager := typedConfig{Type: envoyType + "network.http_connection_manager.v3.HttpConnectionManager", StripPort: true}
			patches = append(patches, newPatch("NETWORK_FILTER", "MERGE", patchValue{Config: &manager}).onListener(""),
				insertBefore(rbacFilter, sendFilter, typedConfig{ShadowPrefix: checkedPrefix}))
		}
		return patches
	})
}

// TableFilter returns the setting for every route table of a Gateway.
func TableFilter(place Place, s *Setting) *Wanted {
	return newFilter(place, []string{"table"}, s.fingerprint(), func(string) []patch { return []patch{s.patch("ROUTE_CONFIGURATION")} })
}

// HostFilter returns the setting for the virtual hosts that have the place's host, on every port.
func HostFilter(place Place, s *Setting) *Wanted {
	return newFilter(place, []string{place.Host, "host"}, s.fingerprint(), func(host string) []patch {
		return []patch{s.patch("VIRTUAL_HOST").onHost(host, nil)}
	})
}

// RouteFilter returns the settings for the rules of the place's route, on its host.
func RouteFilter(place Place, rules []RulePatch) *Wanted {
	var parts []string
	for _, rule := range rules {
		parts = append(parts, rule.Name, rule.fingerprint(), strconv.FormatBool(rule.OnlyRedirect))
	}
	name := []string{place.Route.Namespace, place.Route.Name, place.Host, strings.ToLower(place.Route.Kind)}
	return newFilter(place, name, digestOf(nil, parts...), func(host string) []patch {
		return lists.Map(rules, func(rule RulePatch) patch {
			match := &routeMatch{Name: rule.Name}
			if rule.OnlyRedirect {
				match.Action = "REDIRECT"
			}
			return rule.patch("HTTP_ROUTE").onHost(host, match)
		})
	})
}

// newFilter names the Gateway, since in Istio's root namespace a selector would reach its namesakes in every other.
func newFilter(place Place, name []string, digest string, patches func(host string) []patch) *Wanted {
	return &Wanted{
		ID:    newID(Filter, place.Gateway.Namespace, append([]string{"hostwarden", place.Gateway.Name}, name...)...),
		Place: place, digest: digest,
		spec: func(w *Wanted, _ string) json.RawMessage {
			return encode(filterSpec{targetRefs(w.Gateway), patches(w.Host)})
		},
	}
}

// The rest of this file is Istio's EnvoyFilter. The chart's admission policy allows these forms and no other.

type filterSpec struct {
	TargetRefs []index.TargetRef `json:"targetRefs"`
	Patches    []patch           `json:"configPatches"`
}

type patch struct {
	ApplyTo string `json:"applyTo"`
	Match   struct {
		Context string `json:"context"`
		Proxy   struct {
			Version string `json:"proxyVersion"`
		} `json:"proxy"`
		Listener listenerMatch `json:"listener,omitzero"`
		Table    struct {
			VirtualHost struct {
				Domain string      `json:"domainName"`
				Route  *routeMatch `json:"route,omitempty"`
			} `json:"vhost"`
		} `json:"routeConfiguration,omitzero"`
	} `json:"match"`
	Patch struct {
		Operation string     `json:"operation"`
		Value     patchValue `json:"value"`
	} `json:"patch"`
}

type listenerMatch struct {
	Chain struct {
		Filter struct {
			Name      string `json:"name"`
			SubFilter struct {
				Name string `json:"name"`
			} `json:"subFilter,omitzero"`
		} `json:"filter"`
	} `json:"filterChain"`
}

type routeMatch struct {
	Name   string `json:"name"`
	Action string `json:"action,omitempty"`
}

type patchValue struct {
	Name      string                 `json:"name,omitempty"`
	Config    *typedConfig           `json:"typed_config,omitempty"`
	PerFilter map[string]typedConfig `json:"typed_per_filter_config,omitempty"`
}

// typedConfig has the fields of each type that we write.
type typedConfig struct {
	Type         string `json:"@type"`
	StripPort    bool   `json:"strip_any_host_port,omitempty"`
	Rules        *rbac  `json:"rules,omitempty"`
	ShadowPrefix string `json:"shadow_rules_stat_prefix,omitempty"`
	PerRoute     struct {
		Rules  *rbac `json:"rules,omitempty"`
		Shadow *rbac `json:"shadow_rules,omitempty"`
	} `json:"rbac,omitzero"`
	Settings struct {
		Extensions struct {
			Host string `json:"host"`
		} `json:"context_extensions"`
	} `json:"check_settings,omitzero"`
}

func newPatch(applyTo, operation string, value patchValue) (p patch) {
	p.ApplyTo, p.Match.Context, p.Match.Proxy.Version = applyTo, "GATEWAY", fromIstio127
	p.Patch.Operation, p.Patch.Value = operation, value
	return p
}

func (p patch) onListener(httpFilter string) patch {
	filter := &p.Match.Listener.Chain.Filter
	filter.Name, filter.SubFilter.Name = "envoy.filters.network.http_connection_manager", httpFilter
	return p
}

func (p patch) onHost(host string, route *routeMatch) patch {
	p.Match.Table.VirtualHost.Domain, p.Match.Table.VirtualHost.Route = host, route
	return p
}

func insertBefore(next, name string, config typedConfig) patch {
	config.Type = envoyType + "http.rbac.v3.RBAC"
	return newPatch("HTTP_FILTER", "INSERT_BEFORE", patchValue{Name: name, Config: &config}).onListener(next)
}

// patch never disables ext_authz, which would turn off other people's filters of that name too.
func (s *Setting) patch(applyTo string) patch {
	lock := typedConfig{Type: envoyType + "http.rbac.v3.RBACPerRoute"}
	send := lock
	lock.PerRoute.Rules, send.PerRoute.Shadow = s.Lock.rules(), s.Lock.sendRules()
	configs := map[string]typedConfig{lockFilter: lock}
	if send.PerRoute.Shadow != nil {
		configs[sendFilter] = send
	}
	if s.Key != "" {
		key := typedConfig{Type: envoyType + "http.ext_authz.v3.ExtAuthzPerRoute"}
		key.Settings.Extensions.Host = s.Key
		configs[extAuthzFilter] = key
	}
	return newPatch(applyTo, "MERGE", patchValue{PerFilter: configs})
}
