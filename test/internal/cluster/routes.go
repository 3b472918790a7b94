package cluster

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Gateway is the manifest of a Gateway in the default namespace that admits any host.
const Gateway = `---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, namespace: default},
 spec: {gatewayClassName: istio, listeners: [{name: http, port: 80, protocol: HTTP}]}}
`

// Route returns the manifest of an HTTPRoute on that Gateway.
func Route(name, host string) string {
	return fmt.Sprintf(`---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %s, namespace: default},
 spec: {parentRefs: [{name: edge}], hostnames: [%s]}}
`, name, host)
}

// Policy returns the manifest of an AuthPolicy for the route of the same name.
func Policy(name string) string {
	return fmt.Sprintf(`---
{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: %[1]s, namespace: default},
 spec: {targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: %[1]s},
        authScheme: {authentication: {keys: {apiKey: {selector: {matchLabels: {app: %[1]s, authorino.kuadrant.io/managed-by: authorino}}}}}}}}
`, name)
}

// AuthConfigResource returns the API of Authorino's AuthConfig.
func AuthConfigResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "authorino.kuadrant.io", Version: "v1beta3", Resource: "authconfigs"}
}

// AuthorizationPolicyResource returns the API of Istio's AuthorizationPolicy.
func AuthorizationPolicyResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "security.istio.io", Version: "v1", Resource: "authorizationpolicies"}
}

// Checks returns an error unless an AuthorizationPolicy sends a host's requests to Authorino.
func (c *Cluster) Checks(ctx context.Context, host string) error {
	list, err := c.Dynamic.Resource(AuthorizationPolicyResource()).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range list.Items {
		if spec := fmt.Sprint(item.Object["spec"]); strings.Contains(spec, "action:CUSTOM") && strings.Contains(spec, host) {
			return nil
		}
	}
	return fmt.Errorf("%s is open", host)
}
