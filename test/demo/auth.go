package main

func showAuth(s *show) {
	const (
		examples = "manifests/examples/auth/"
		policy   = "authpolicies.hostwarden.io/toystore"
	)
	generated := func(host string) {
		s.kubectl("condition met", "wait", "-n", "toystore", policy, "--for=jsonpath={.status.hosts[0]}="+host)
		s.kubectl(host, "get", "-A", "authconfigs", "-o", "custom-columns=NAMESPACE:.metadata.namespace,NAME:.metadata.name,HOSTS:.spec.hosts")
		s.kubectl(host+":*", "get", "-A", "authorizationpolicies", "-o",
			"custom-columns=NAMESPACE:.metadata.namespace,HOSTS:.spec.rules[*].to[*].operation.hosts,PATHS:.spec.rules[*].to[*].operation.paths")
	}
	s.say("Auth: a Gateway, a route, and an AuthPolicy that names no host.")
	s.kubectl("authpolicy.hostwarden.io/toystore created", "apply", "-f", examples+"toystore.yaml", "-f", examples+"policy.yaml")

	s.say("Authorino's AuthConfig and Istio's AuthorizationPolicy are computed from the route.")
	generated("api.toystore.com")

	s.say("The route moves to another host, and both follow.")
	s.kubectl("patched", "patch", "-n", "toystore", "httproute/toystore", "--type=merge", "-p", `{"spec":{"hostnames":["shop.toystore.com"]}}`)
	generated("shop.toystore.com")

	s.say("No Authorino runs here, so the policy does not claim to be enforced.")
	s.kubectl("HostsNotReady", "get", "-n", "toystore", policy, "-o", "wide")

	s.say("A misspelt field, which would be dropped and let requests through, is refused.")
	s.kubectl(`unknown field "spec.authScheme.authorisation"`, "apply", "-f", examples+"misspelt.yaml")

	s.say("Three teams share api.corp.example, each with its own scheme, over the Gateway's policy.")
	s.kubectl("authpolicy.hostwarden.io/admin created", "apply", "-f", examples+"shared-host.yaml")
	s.kubectl("condition met", "wait", "-A", "authpolicies.hostwarden.io", "--all", "--for=condition=Accepted")

	s.say("An EnvoyFilter gives each route its policy's key, and that policy's AuthConfig lists it. No Envoy runs here.")
	const (
		route = ".match.routeConfiguration.vhost.route.name"
		key   = `.patch.value.typed_per_filter_config.envoy\.filters\.http\.ext_authz.check_settings.context_extensions.host`
	)
	const ofOrders = "envoyfilters/hostwarden-shared-orders-v1-api-corp-example-h-3ad659559a9929e2"
	s.kubectl("condition met", "wait", "-n", "platform", ofOrders, "--for=create")
	s.kubectl("orders.v1.0 policy/orders/v1-", "get", "-n", "platform", "envoyfilters", "-o",
		`jsonpath={range .items[*].spec.configPatches[?(@.applyTo=="HTTP_ROUTE")]}{`+route+`} {`+key+`}{"\n"}{end}`)
	s.kubectl("policy/orders/v1-", "get", "-A", "authconfigs", "-o", "custom-columns=NAMESPACE:.metadata.namespace,HOSTS:.spec.hosts")
}
