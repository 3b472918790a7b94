package hosts

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/index"
)

// IstioGateway needs grants for the hosts of its servers, since it can select another team's pods and offer a certificate there.
const IstioGateway Kind = "Istio Gateway"

func istioGateway() Description {
	return Description{
		Kind:          IstioGateway,
		Plural:        "Istio Gateways",
		Resource:      schema.GroupVersionResource{Group: "networking.istio.io", Version: "v1", Resource: "gateways"},
		OlderVersions: []string{"v1beta1", "v1alpha3"},
		Listens:       true,
		NeverHolds:    true,
		FromGateway:   func(g *index.Gateway) *Object { return IstioGateway.fromListeners(g) },
		ReadListeners: readServers,
	}
}

// readServers makes a listener of each host. A host may begin with the only namespace that may attach.
func readServers(decode func(wire any) error) (*index.Gateway, error) {
	var wire struct {
		Metadata index.WireMeta `json:"metadata"`
		Spec     struct {
			Servers []struct {
				Hosts []string `json:"hosts"`
			} `json:"servers"`
		} `json:"spec"`
	}
	if err := decode(&wire); err != nil {
		return nil, err
	}
	g := &index.Gateway{Meta: wire.Metadata.Slim(), Marks: wire.Metadata.Marks()}
	for _, server := range wire.Spec.Servers {
		for _, host := range server.Hosts {
			from := labels.Everything()
			if namespace, name, found := strings.Cut(host, "/"); found {
				host = name
				if namespace == "." {
					namespace = g.Namespace
				}
				if namespace != "*" {
					from = labels.SelectorFromValidatedSet(labels.Set{corev1.LabelMetadataName: namespace})
				}
			}
			g.Listeners = append(g.Listeners, index.Listener{Host: strings.TrimSuffix(strings.ToLower(host), "."), RoutesFrom: from})
		}
	}
	return g, nil
}
