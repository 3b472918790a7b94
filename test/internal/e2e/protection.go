package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Protected is a request on a Gateway's port 80, and the name of the authentication that must judge it.
// On a host that routes share, Route is the name of the Envoy route that serves it.
type Protected struct{ Gateway, Host, Path, Authentication, Route string }

// errShut is the error of a request that nobody gets through with.
var errShut = errors.New("it is shut")

// Protection follows every revision of the generated objects in etcd, and so sees a moment that is too
// brief for any poll. It uses none of hostwarden's code, and knows only plain hosts and paths. What Envoy makes of
// the objects is for make traffic to show.
type Protection struct {
	mu      sync.Mutex
	objects map[string]generatedObject
	// held has the requests that have been protected at some revision, and so must stay so.
	held      map[Protected]bool
	revisions int
	lapses    []error
	mayShut   bool
}

type generatedObject struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Spec     struct {
		Hosts          []string
		Authentication map[string]json.RawMessage
		Action         string
		TargetRefs     []struct{ Name string }
		Rules          []struct {
			To []struct{ Operation operation }
		}
		ConfigPatches []envoyPatch
	}
}

type envoyPatch struct {
	Match struct {
		RouteConfiguration struct {
			Vhost struct {
				DomainName string
				Route      struct{ Name string }
			}
		}
	}
	Patch struct {
		Value struct {
			Filters struct {
				Check struct {
					Settings struct {
						Extensions struct{ Host string } `json:"context_extensions"`
					} `json:"check_settings"`
				} `json:"envoy.filters.http.ext_authz"`
				Lock struct {
					RBAC struct{ Rules json.RawMessage }
				} `json:"hostwarden.lock"`
			} `json:"typed_per_filter_config"`
		}
	}
}

type operation struct{ Hosts, NotHosts, Ports, NotPorts, Methods, Paths, NotPaths []string }

// WatchProtection fails the test if a request, once judged by its scheme, is open, denied or judged by
// another at any later revision.
func (s *Suite) WatchProtection(t *testing.T, requests ...Protected) *Protection {
	p := &Protection{objects: map[string]generatedObject{}, held: map[Protected]bool{}}
	for _, request := range requests {
		p.held[request] = false
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- s.FollowEtcd(ctx, "/registry/", p.see) }()
	t.Cleanup(func() {
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("reading etcd's history: %v", err)
		}
		for _, lapse := range p.lapses[:min(len(p.lapses), 5)] {
			t.Error(lapse)
		}
	})
	return p
}

func (p *Protection) see(key string, value []byte) {
	isOf := func(resource string) bool { return strings.Contains(key, "/"+resource+"/") }
	if !isOf("authconfigs") && !isOf("authorizationpolicies") && !isOf("envoyfilters") {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.revisions++
	if delete(p.objects, key); len(value) > 0 {
		var obj generatedObject
		if err := json.Unmarshal(value, &obj); err != nil {
			p.lapses = append(p.lapses, fmt.Errorf("%s: %w", key, err))
		}
		p.objects[key] = obj
	}
	for request, held := range p.held {
		if err := p.check(request); err == nil {
			p.held[request] = true
		} else if held && (!p.mayShut || !errors.Is(err, errShut)) {
			p.lapses = append(p.lapses, fmt.Errorf("after a write to %s: %w", key, err))
		}
	}
}

// Await waits until the requests are protected, or with none given, all the watched ones.
func (p *Protection) Await(t *testing.T, requests ...Protected) {
	t.Helper()
	Eventually(t, func() (err error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if requests == nil {
			requests = slices.Collect(maps.Keys(p.held))
		}
		for _, request := range requests {
			err = errors.Join(err, p.check(request))
		}
		return err
	})
}

// AwaitShut waits until nobody gets through with a request.
func (p *Protection) AwaitShut(t *testing.T, request Protected) {
	t.Helper()
	Eventually(t, func() error {
		p.mu.Lock()
		defer p.mu.Unlock()
		if err := p.check(request); !errors.Is(err, errShut) {
			return errors.Join(fmt.Errorf("%v is not shut", request), err)
		}
		return nil
	})
}

// AllowShut lets the requests be denied from now on. They must still never be open, or judged by another scheme.
func (p *Protection) AllowShut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mayShut = true
}

// Revisions returns how many writes to generated objects were judged.
func (p *Protection) Revisions() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.revisions
}

func (p *Protection) check(request Protected) error {
	lookup, locked := p.setting(request)
	sent, longest := false, -1
	var judges []generatedObject
	for _, obj := range p.objects {
		if obj.applies("DENY", request) {
			return fmt.Errorf("%v is denied by %s: %w", request, obj.Metadata.Name, errShut)
		}
		sent = sent || obj.applies("CUSTOM", request)
		for _, host := range obj.Spec.Hosts {
			length := len(strings.TrimPrefix(host, "*"))
			if !matches([]string{host}, lookup) || length < longest {
				continue
			}
			if length > longest {
				judges, longest = nil, length
			}
			judges = append(judges, obj)
		}
	}
	// Only a policy's AuthConfig gives the stamp that a lock asks for.
	ofNoPolicy := func(config generatedObject) bool { return config.Metadata.Annotations["hostwarden.io/policy"] == "" }
	switch {
	case sent && judges == nil, locked && (!sent || slices.ContainsFunc(judges, ofNoPolicy)):
		return fmt.Errorf("%v meets no policy's AuthConfig: %w", request, errShut)
	case !sent:
		return fmt.Errorf("%v is not sent to Authorino", request)
	}
	for _, judge := range judges {
		if names := slices.Collect(maps.Keys(judge.Spec.Authentication)); !slices.Equal(names, []string{request.Authentication}) {
			return fmt.Errorf("%v is judged by %v of AuthConfig %s", request, names, judge.Metadata.Name)
		}
	}
	return nil
}

// setting returns what Authorino looks a request up by, and whether it meets a lock. The narrowest patch counts.
func (p *Protection) setting(request Protected) (lookup string, locked bool) {
	lookup = request.Host
	for _, scope := range [][2]string{{"", ""}, {request.Host, ""}, {request.Host, request.Route}} {
		for _, obj := range p.objects {
			for _, patch := range obj.Spec.ConfigPatches {
				host, filters := patch.Match.RouteConfiguration.Vhost, patch.Patch.Value.Filters
				applies := obj.isFor(request) && scope == [2]string{host.DomainName, host.Route.Name}
				if key := filters.Check.Settings.Extensions.Host; key != "" && applies {
					lookup, locked = key, filters.Lock.RBAC.Rules != nil
				}
			}
		}
	}
	return lookup, locked
}

func (o generatedObject) isFor(request Protected) bool {
	return len(o.Spec.TargetRefs) > 0 && o.Metadata.Namespace+"/"+o.Spec.TargetRefs[0].Name == request.Gateway
}

func (o generatedObject) applies(action string, request Protected) bool {
	if o.Spec.Action != action || !o.isFor(request) {
		return false
	}
	allows := func(patterns []string, value string) bool { return patterns == nil || matches(patterns, value) }
	for _, rule := range o.Spec.Rules {
		for _, to := range rule.To {
			if op := to.Operation; allows(op.Hosts, request.Host) && allows(op.Ports, "80") && allows(op.Methods, "GET") &&
				allows(op.Paths, request.Path) && !matches(op.NotHosts, request.Host) && !matches(op.NotPaths, request.Path) &&
				!matches(op.NotPorts, "80") {
				return true
			}
		}
	}
	return false
}

// matches is Istio's match: exact, or with a star at one end.
func matches(patterns []string, value string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if suffix, ok := strings.CutPrefix(pattern, "*"); ok {
			return strings.HasSuffix(value, suffix)
		}
		prefix, ok := strings.CutSuffix(pattern, "*")
		return value == pattern || ok && strings.HasPrefix(value, prefix)
	})
}
