package preview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
)

func sharedGateway(listeners string) *index.Gateway {
	return parse[index.Gateway]("{metadata: {namespace: edge, name: public}, spec: {allowedListeners: {namespaces: {from: All}}, listeners: [%s]}}", listeners)
}

// listenerSet returns one with a route that serves all of it. host has a verb for the listener's number.
func listenerSet(namespace, name string, listeners int, host string, port func(i int) int) []any {
	var list []string
	for i := range listeners {
		list = append(list, fmt.Sprintf("{name: l%d, protocol: HTTP, port: %d, hostname: '%s'}", i, port(i), strings.ReplaceAll(host, "%d", fmt.Sprint(i))))
	}
	return []any{
		parse[index.Gateway]("{metadata: {namespace: %s, name: %s}, spec: {parentRef: {namespace: edge, name: public}, listeners: [%s]}}", namespace, name, strings.Join(list, ", ")),
		inNamespace(namespace, route(name, "parentRefs: [{kind: ListenerSet, namespace: "+namespace+", name: "+name+"}]")),
	}
}

func onPort(port int) func(int) int { return func(int) int { return port } }

func enforcedOf(m *Memory, policy string) (reason, message string) {
	condition := m.Settle()[policy].Status.Conditions[1]
	return condition.Reason, condition.Message
}

func TestNoListenerSetGetsPastTheGatewaysPolicy(t *testing.T) {
	var manyHosts, manyPorts []any
	long := strings.Repeat(".long-label", 20) + ".org"
	for i := range 20 {
		manyHosts = append(manyHosts, listenerSet("app", fmt.Sprintf("s%02d", i), 64, fmt.Sprintf("*.%%d.s%d%s", i, long), onPort(80))...)
		manyPorts = append(manyPorts, listenerSet("app", fmt.Sprintf("s%02d", i), 1, "b.org", onPort(9000+i))...)
	}
	for name, tc := range map[string]struct {
		sets []any
		// want has the fates of requests, and cause a part of the Gateway's policy's condition.
		want  map[string]string
		cause string
	}{
		"that fits": {sets: listenerSet("app", "s", 2, "%d.org", onPort(81)), want: map[string]string{"GET 1.org:81/": "edge/all"}},
		"without a hostname": {
			sets: listenerSet("app", "s", 1, "", onPort(80)), cause: "app/s has a listener without a hostname", want: map[string]string{"GET b.org/": "denied"},
		},
		"with too many hosts": {
			sets: manyHosts, cause: "no room for the hosts or ports of ListenerSet app/s",
			want: map[string]string{"GET a.0.s0" + long + "/": "edge/all", "GET a.0.s19" + long + "/": "denied"},
		},
		"with too many ports": {sets: manyPorts, cause: "no room for the hosts or ports of ListenerSet app/s15", want: map[string]string{"GET b.org:9014/": "edge/all", "GET b.org:9015/": "denied"}},
		"with one too large for any policy": {
			sets:  listenerSet("app", "s", 64, "*.%d"+long, func(i int) int { return 9000 + i }),
			cause: "ListenerSet app/s,", want: map[string]string{"GET a.7" + long + "/": "denied"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := memory(auth.Options{}, append(tc.sets, sharedGateway(listener("*.a.com")), gatewayPolicy(keys), prefixed("own", "b.a.com", "/"))...)
			m.Settle()
			// Another team comes last, with a host and a port of its own, and then the platform changes its scheme.
			put(m, listenerSet("zoo", "late", 1, "*.zoo.org", onPort(8443))...)
			const next = `{"authentication":{"next":{"anonymous":{}}}}`
			edited := *m.Objects().Policies.Get("edge", "all")
			edited.Spec.AuthScheme = []byte(next)
			put(m, &edited)
			tc.want["GET b.a.com/"], tc.want["GET www.zoo.org:8443/"] = "edge/all", "edge/all"
			for request, want := range tc.want {
				if got := fates(m, request); got != want {
					t.Errorf("%.40s: got %q, want %q", request, got, want)
				}
			}
			floor := m.Settle()["edge/all"]
			if floor.Problem != nil || string(floor.Scheme()) != next {
				t.Errorf("the Gateway's policy has the problem %v and the scheme %s", floor.Problem, floor.Scheme())
			}
			for _, object := range floor.Manifests() {
				if len(object) > 2*auth.MaxRuleBytes {
					t.Errorf("an object has %d bytes", len(object))
				}
			}
			if reason, message := enforcedOf(m, "edge/all"); (reason == index.ReasonUncovered) != (tc.cause != "") || !strings.Contains(message, tc.cause) {
				t.Errorf("Enforced has the reason %s: %s; want %q", reason, message, tc.cause)
			}
		})
	}
}

func TestAGapStaysDeniedUntilItIsCovered(t *testing.T) {
	hostless := listenerSet("app", "s", 1, "", onPort(80))
	m := memory(auth.Options{}, append(hostless, sharedGateway(listener("*.a.com")), gatewayPolicy(keys), policy("own", "s", "rules: [{hosts: [b.org]}], "+anonymous))...)
	if reason, _ := enforcedOf(m, "app/own"); reason != index.ReasonUncovered {
		t.Errorf("the policy of a route that is denied has the reason %s", reason)
	}
	m = memory(auth.Options{}, append(hostless, sharedGateway(listener("*.a.com")), gatewayPolicy(keys))...)
	if exposed := m.Picture().Exposures(); len(exposed) != 1 || !exposed[0].Denied {
		t.Errorf("the Gateway exposes %+v, want one route that is denied", exposed)
	}

	valid := *m.Objects().Policies.Get("edge", "all")
	invalid := valid
	invalid.Spec.AuthScheme = []byte("{}")
	if put(m, &invalid); fates(m, "GET b.org/") != "denied" {
		t.Errorf("while the policy is invalid, the request is %s", fates(m, "GET b.org/"))
	}

	put(m, append(listenerSet("app", "s", 1, "b.org", onPort(80)), &valid)...)
	for plan := planFor(m.Resolver(), &valid); len(plan.Writes) > 0; plan = planFor(m.Resolver(), &valid) {
		m.write(plan.Writes[0])
		passage := m.picture(nil, m.Resolver(), &m.generated).Trace(Request{"GET", "b.org", "/"}, 80)[0]
		if passage.Denied == "" && len(passage.Judges) == 0 {
			t.Fatalf("the request is open after a write of %s", plan.Writes[0].Header().Name)
		}
	}
	if got := fates(m, "GET b.org/"); got != "edge/all" {
		t.Errorf("once the listener has a hostname, the request is %s", got)
	}
}

func TestAnotherTeamsListenerSetLeavesARoutesRulesAlone(t *testing.T) {
	m := memory(auth.Options{}, sharedGateway(listener("*.a.com")+", {name: db, protocol: TCP, port: 5432}"), prefixed("r", "*.a.com", "/"), policy("p", "r", anonymous))
	before := fmt.Sprintf("%s", m.Settle()["app/p"].Manifests())
	put(m, listenerSet("zoo", "s", 64, "*.a.com", func(i int) int { return 9000 + i })...)
	if after := fmt.Sprintf("%s", m.Settle()["app/p"].Manifests()); after != before {
		t.Errorf("the objects were %s, and are %s", before, after)
	}
}
