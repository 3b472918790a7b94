package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"

	"istio.io/istio/pkg/config"
	"sigs.k8s.io/yaml"
)

// mode is a way to run hostwarden on a Gateway.
type mode struct {
	name  string
	flags []string
	// example puts the shipped strip-host-port.yaml on every Gateway, and filter is --auth-gateway-filter.
	example, filter bool
	// proxy is the version of the gateways, if it is not Istio's own.
	proxy string
}

var (
	defaultMode = mode{name: "default"}
	exampleMode = mode{name: "example", flags: []string{"--auth-plain-hosts=false"}, example: true}
	filterMode  = mode{name: "filter", flags: []string{"--auth-gateway-filter"}, filter: true}
	modes       = []mode{defaultMode, exampleMode, filterMode}
)

// trial is one world in one mode.
type trial struct {
	mode
	generated
	// objects has the stored ones by their ids, and policyOn the policies by those of their targets.
	objects, policyOn map[string]*object
	// mended has the same Gateways as gateways, where Istio has dropped nothing.
	gateways, mended []gateway
	// rows has what `hosts` says.
	rows map[rowID]*row
	// standsBehind has the answers of mayServeProtected.
	standsBehind map[rowID]bool
	// faults has the first example of each kind, and counts what became of the requests that a route served.
	faults map[string]string
	counts map[string]int
}

func (tr *trial) fault(kind, format string, args ...any) {
	if tr.faults[kind] == "" {
		tr.faults[kind] = fmt.Sprintf(format, args...)
	}
}

func try(t *testing.T, w world, m mode) *trial {
	t.Helper()
	tr := &trial{mode: m, generated: generate(t, w, m.flags), faults: map[string]string{}, counts: map[string]int{}}
	tr.objects, tr.policyOn, tr.standsBehind = tr.stored.byID(), tr.stored.policies(), map[rowID]bool{}
	objects := tr.istio
	if m.example {
		objects = slices.Concat(objects, stripHostPort(t, w))
	}
	var configs []config.Config
	for _, raw := range objects {
		if valid, err := validate(raw); err != nil {
			tr.fault("Istio refuses an object", "%v: %s", err, toJSON(raw))
		} else {
			configs = append(configs, valid)
		}
	}
	version := cmp.Or(m.proxy, "1.31.0")
	tr.gateways = build(t, tr.stored, configs, version)
	tr.mended = tr.gateways
	if mended := tr.stored.mended(t); mended.String() != tr.stored.String() {
		tr.mended = build(t, mended, nil, version)
	}
	tr.readHosts(t)
	tr.checkAuthConfigs()
	for i, g := range tr.gateways {
		tr.checkListeners(g)
		tr.checkKeys(g)
		for s, r := range tr.requests(g) {
			p := s.pass(r)
			if routeOf(p.route) == "" {
				continue
			}
			v := tr.visit(g, r, p, tr.mended[i])
			tr.checkRequest(v)
			tr.checkRow(v)
		}
	}
	return tr
}

// stripHostPort returns the shipped example, once for each Gateway.
func stripHostPort(t *testing.T, w world) (objects []json.RawMessage) {
	text, err := os.ReadFile("../../manifests/examples/auth/strip-host-port.yaml")
	must(t, err)
	for _, g := range w.ofKind("Gateway") {
		for _, o := range parseWorld(t, strings.NewReplacer("gateways", g.Metadata.Namespace, "public", g.Metadata.Name).Replace(string(text))) {
			raw, err := yaml.YAMLToJSON([]byte(o.text))
			must(t, err)
			objects = append(objects, raw)
		}
	}
	return objects
}

var paths = []string{
	"/", "/health", "/healthz", "/admin", "/admin/", "/admin/users", "/admin/x[", "/v1", "/v1/toys/7/parts", "/v1/logo.png",
	"/shop.Cart/Add", "/shop.Cart/List", "/shop.Till/Add",
}

// requests yields every host of the world in every spelling, on every port and server name.
func (tr *trial) requests(g gateway) iter.Seq2[*server, request] {
	hosts := tr.stored.hosts()
	return func(yield func(*server, request) bool) {
		for _, l := range g.listeners {
			port := l.Address.GetSocketAddress().GetPortValue()
			seen := map[any]bool{}
			for _, sni := range hosts {
				// A client may name one server and then ask it for any host.
				s, chain := g.server(port, sni), g.chain(port, sni)
				if s == nil || seen[chain] {
					continue
				}
				seen[chain] = true
				for _, host := range hosts {
					for _, spelling := range spellings(host, port, hosts) {
						for _, path := range paths {
							for _, r := range []request{{method: "GET"}, {method: "POST"}, {method: "GET", canary: "a"}} {
								if r.port, r.sni, r.host, r.path = port, sni, spelling, path; !yield(s, r) {
									return
								}
							}
						}
					}
				}
			}
		}
	}
}

// spellings returns Host headers that Envoy routes as the host.
func spellings(host string, port uint32, others []string) []string {
	first, rest, _ := strings.Cut(host, ".")
	all := []string{host, fmt.Sprint(host, ":", port), host + ":1234", host + ":abc", host + ":", strings.ToUpper(host), strings.ToUpper(first) + "." + rest}
	for _, other := range others {
		if domain, wild := strings.CutPrefix(other, "other."); wild {
			all = append(all, host+":1."+domain)
		}
	}
	return all
}

func (r request) isPlain() bool {
	return r.host == r.plainHost() || r.host == fmt.Sprint(r.plainHost(), ":", r.port)
}

// The outcomes of a request that a route serves, beside being judged by a policy.
const (
	open     = "open"
	denied   = "denied"
	notFound = "answered 404"
)

func (tr *trial) outcome(p passage) string {
	switch {
	case p.denied:
		return denied
	case p.check == nil:
		return open
	}
	switch config := lookUp(tr.authConfigs, *p.check); {
	case config == nil:
		return notFound
	case config.denies(*p.check):
		return denied
	default:
		return config.policy()
	}
}
