//go:build traffic

package traffic

import (
	"fmt"
	"slices"
	"strings"
)

// manifests returns a world but for its policies.
func (w *world) manifests() string {
	var text strings.Builder
	for _, g := range w.gateways {
		text.WriteString(g.manifests())
	}
	for _, r := range w.routes {
		text.WriteString(r.manifest())
	}
	return text.String()
}

// policyManifests returns them in the order of policies.
func (w *world) policyManifests() string {
	var text strings.Builder
	for _, r := range w.routes {
		text.WriteString(r.policy.manifest(r.kind))
	}
	for _, g := range w.gateways {
		text.WriteString(g.policy.manifest("Gateway"))
	}
	return text.String()
}

func header(apiVersion, kind, namespace, name, more string) string {
	const format = "---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: %s%s}\nspec:\n"
	return fmt.Sprintf(format, apiVersion, kind, name, namespace, more)
}

const gatewayAPI = "gateway.networking.k8s.io/v1"

func (g *gateway) manifests() string {
	// bySet has the listeners of each ListenerSet, and under "" the Gateway's own.
	bySet := map[string]string{}
	var sets, ports []string
	for _, l := range g.listeners {
		protocol := map[bool]string{false: "HTTP", true: "HTTPS, tls: {certificateRefs: [{name: tls}]}"}[l.tls]
		if bySet[l.set] == "" && l.set != "" {
			sets = append(sets, l.set)
		}
		bySet[l.set] += fmt.Sprintf("  - {name: %s, port: %d, hostname: %q, protocol: %s, allowedRoutes: {namespaces: {from: All}}}\n",
			l.name, l.port, l.host, protocol)
		ports = append(ports, fmt.Sprintf("  - {name: port-%d, port: %[1]d, targetPort: %d}\n", l.port, l.port+5))
	}
	var text string
	if slices.Sort(ports); g.mapsPorts {
		text = header("v1", "Service", g.namespace, g.name+"-istio", "") +
			"  selector: {gateway.networking.k8s.io/gateway-name: " + g.name + "}\n  ports:\n" + strings.Join(slices.Compact(ports), "")
	}
	text += header(gatewayAPI, "Gateway", g.namespace, g.name, "") +
		"  gatewayClassName: istio\n  allowedListeners: {namespaces: {from: All}}\n  listeners:\n" + bySet[""]
	for _, namespace := range sets {
		text += header(gatewayAPI, "ListenerSet", namespace, g.name, "") +
			fmt.Sprintf("  parentRef: {name: %s, namespace: %s}\n  listeners:\n%s", g.name, g.namespace, bySet[namespace])
	}
	return text
}

func (r *route) redirectHost() string { return r.name + "." + r.namespace + ".redirect.example" }

func (r *route) manifest() string {
	annotation := map[bool]string{true: ", annotations: {hostwarden.io/public: meant}"}[r.public]
	text := header(gatewayAPI, r.kind, r.namespace, r.name, annotation) + "  parentRefs:\n"
	for _, p := range r.parents {
		ref := "namespace: " + p.gateway.namespace
		if p.set != "" {
			ref = "kind: ListenerSet, namespace: " + p.set
		}
		if !p.whole {
			ref += ", sectionName: " + p.name
		}
		text += fmt.Sprintf("  - {name: %s, %s}\n", p.gateway.name, ref)
	}
	if r.hostnames != nil {
		text += "  " + list("hostnames", r.hostnames) + "\n"
	}
	text += "  rules:\n"
	for _, m := range r.rules {
		fields := []string{"matches: [{" + m.conditions(r.kind) + "}]", "backendRefs: [{name: " + r.name + ", port: 80}]"}
		if r.redirects {
			fields[1] = "filters: [{type: RequestRedirect, requestRedirect: {hostname: " + r.redirectHost() + "}}]"
		}
		if m.name != "" {
			fields = append(fields, "name: "+m.name)
		}
		text += "  - {" + strings.Join(fields, ", ") + "}\n"
	}
	return text
}

func (m match) conditions(kind string) string {
	if kind == "GRPCRoute" {
		service, method, _ := strings.Cut(m.path[1:], "/")
		return fmt.Sprintf("method: {service: %s, method: %s}", service, method)
	}
	text := fmt.Sprintf("path: {type: %s, value: %s}", map[bool]string{false: "PathPrefix", true: "Exact"}[m.exact], m.path)
	if m.method != "" {
		text += ", method: " + m.method
	}
	if m.header {
		text += `, headers: [{name: x-canary, value: "yes"}]`
	}
	return text
}

// manifest is empty for no policy. A policy has its target's name.
func (p *policy) manifest(targetKind string) string {
	if p == nil {
		return ""
	}
	text := header("hostwarden.io/v1alpha1", "AuthPolicy", p.namespace, p.name, "") +
		fmt.Sprintf("  targetRef: {kind: %s, name: %s}\n", targetKind, p.name)
	if p.overrides != "" {
		text += fmt.Sprintf("  overrides: {from: %s%s}\n", p.overrides, map[bool]string{true: ", anonymous: Refused"}[p.refusesAnonymous])
	}
	if p.rules != nil {
		text += "  rules:\n"
	}
	for _, r := range p.rules {
		fields := []string{
			list("hosts", r.hosts), list("methods", r.methods), list("notMethods", r.notMethods),
			list("paths", r.paths), list("notPaths", r.notPaths), list("ports", r.ports),
		}
		text += "  - {" + strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), ", ") + "}\n"
	}
	if p.anonymous {
		return text + "  authScheme: {authentication: {everyone: {anonymous: {}}}}\n"
	}
	return text + "  authScheme: {authentication: {keys: {apiKey: {selector: {matchLabels: " +
		"{key: " + p.name + ", authorino.kuadrant.io/managed-by: authorino}}}}}}\n"
}

// list returns a field, or nothing for an empty list.
func list[T string | int](name string, values []T) string {
	if values == nil {
		return ""
	}
	var items []string
	for _, value := range values {
		items = append(items, fmt.Sprintf("%#v", value))
	}
	return name + ": [" + strings.Join(items, ", ") + "]"
}
