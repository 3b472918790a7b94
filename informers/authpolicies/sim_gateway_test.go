package authpolicies

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/internal/auth/generated"
)

// This file reads the stored objects as a gateway would, given the route that serves. Which route that is, and all that
// is odd about a request, is left to make traffic.

const (
	open   = "open"
	denied = "denied"
)

// simRequest is a request that a route serves on a host.
type simRequest struct{ route, host, path string }

type simPermission struct {
	Any bool
	And *struct{ Rules []simPermission } `json:"and_rules"`
	Or  *struct{ Rules []simPermission } `json:"or_rules"`
	Not *simPermission                   `json:"not_rule"`
	URL *struct {
		Path struct{ Exact, Prefix string }
	} `json:"url_path"`
}

func (p simPermission) has(path string) bool {
	switch {
	case p.And != nil:
		return !slices.ContainsFunc(p.And.Rules, func(part simPermission) bool { return !part.has(path) })
	case p.Or != nil:
		return slices.ContainsFunc(p.Or.Rules, func(part simPermission) bool { return part.has(path) })
	case p.Not != nil:
		return !p.Not.has(path)
	case p.URL != nil:
		return p.URL.Path.Exact == path || p.URL.Path.Prefix != "" && strings.HasPrefix(path, p.URL.Path.Prefix)
	}
	return p.Any
}

type simSetting struct {
	Check struct {
		Settings struct {
			Extensions struct{ Host string } `json:"context_extensions"`
		} `json:"check_settings"`
	} `json:"envoy.filters.http.ext_authz"`
	Lock struct {
		RBAC struct {
			Rules struct {
				Policies map[string]struct {
					Permissions []simPermission
					Principals  json.RawMessage
				}
			}
		}
	} `json:"hostwarden.lock"`
}

// simSpec has the fields of all three kinds.
type simSpec struct {
	Hosts          []string
	Authentication map[string]json.RawMessage
	Authorization  map[string]json.RawMessage
	Response       json.RawMessage
	Rules          []struct {
		To []struct {
			Operation struct{ Hosts, NotHosts, Paths []string }
		}
	}
	ConfigPatches []struct {
		ApplyTo string
		Match   struct {
			RouteConfiguration struct {
				Vhost struct {
					DomainName string
					Route      struct{ Name string }
				}
			}
		}
		Patch struct {
			Value struct {
				Name    string
				Setting simSetting `json:"typed_per_filter_config"`
			}
		}
	}
}

func (s *sim) specs(kind generated.Kind) (specs []simSpec) {
	for u := range maps.Values(s.generated[kind].live) {
		if _, known := s.parsed[u]; !known {
			var spec simSpec
			must(0, json.Unmarshal(must(json.Marshal(u.Object["spec"])), &spec))
			s.parsed[u] = spec
		}
		specs = append(specs, s.parsed[u])
	}
	return specs
}

func matchesAny(patterns []string, value string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		suffix, isSuffix := strings.CutPrefix(pattern, "*")
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return pattern == value || isSuffix && strings.HasSuffix(value, suffix) || isPrefix && strings.HasPrefix(value, prefix)
	})
}

// outcome is open, denied, or the name of the scheme that judges.
func (s *sim) outcome(r simRequest) string {
	setting, locked := s.settingOf(r)
	scheme, stamp := open, ""
	if s.isSent(r) {
		scheme, stamp = s.lookUp(setting.Check.Settings.Extensions.Host, r.host)
	}
	for _, policy := range setting.Lock.RBAC.Rules.Policies {
		covered := slices.ContainsFunc(policy.Permissions, func(p simPermission) bool { return p.has(r.path) })
		if locked && covered && (stamp == "" || !strings.Contains(string(policy.Principals), stamp)) {
			return denied
		}
	}
	return scheme
}

func (s *sim) settingOf(r simRequest) (setting simSetting, locked bool) {
	levels := map[string]simSetting{}
	for _, filter := range s.specs(generated.Filter) {
		for _, p := range filter.ConfigPatches {
			locked = locked || p.Patch.Value.Name == "hostwarden.lock"
			host := p.Match.RouteConfiguration.Vhost
			levels[p.ApplyTo+host.DomainName+host.Route.Name] = p.Patch.Value.Setting
		}
	}
	for _, level := range []string{"HTTP_ROUTE" + r.host + r.route + ".0", "VIRTUAL_HOST" + r.host, "ROUTE_CONFIGURATION"} {
		if setting, has := levels[level]; has {
			return setting, locked
		}
	}
	return setting, locked
}

func (s *sim) isSent(r simRequest) bool {
	for _, check := range s.specs(generated.Check) {
		for _, rule := range check.Rules {
			op := rule.To[0].Operation
			if matchesAny(op.Hosts, r.host) && !matchesAny(op.NotHosts, r.host) && (op.Paths == nil || matchesAny(op.Paths, r.path)) {
				return true
			}
		}
	}
	return false
}

func (s *sim) lookUp(key, host string) (scheme, stamp string) {
	for _, config := range s.specs(generated.Config) {
		guard := string(config.Authorization["hostwarden-guard"])
		byHost := key == "" && slices.Contains(config.Hosts, host) && strings.Contains(guard, strings.Split(host, ".")[0]+`\\\\.`)
		if !byHost && !slices.Contains(config.Hosts, key) {
			continue
		}
		if config.Response == nil {
			return open, ""
		}
		if len(config.Authorization) > 1 {
			return denied, ""
		}
		own := config.Hosts[slices.IndexFunc(config.Hosts, func(host string) bool { return strings.HasPrefix(host, "policy/") })]
		return slices.Collect(maps.Keys(config.Authentication))[0], own
	}
	return denied, ""
}

// playAuthorino reports each AuthConfig loaded.
func (s *sim) playAuthorino() {
	configs := s.generated[generated.Config]
	for _, name := range slices.SortedFunc(maps.Keys(configs.live), byText) {
		u := configs.live[name].DeepCopy()
		hosts, _, _ := unstructured.NestedStringSlice(u.Object, "spec", "hosts")
		if ready, _, _ := unstructured.NestedStringSlice(u.Object, "status", "summary", "hostsReady"); !slices.Equal(hosts, ready) {
			delete(u.Object, "status")
			must(0, unstructured.SetNestedStringSlice(u.Object, hosts, "status", "summary", "hostsReady"))
			configs.store(must(u.MarshalJSON()))
		}
	}
}

func byText[T any](a, b T) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
