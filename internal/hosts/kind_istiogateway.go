package hosts

import (
	"fmt"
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
		FromGateway:   fromIstioGateway,
		ReadListeners: readServers,
	}
}

func fromIstioGateway(g *index.Gateway) *Object {
	o := IstioGateway.fromListeners(g)
	if len(g.Listeners) > maxHosts {
		o.edit().unbounded = fmt.Sprintf("its servers have more than %d hosts, and so may stand for any", maxHosts)
	}
	return o
}

// readServers makes a listener of each host, up to one past the limit. A host may begin with the only namespace that may attach.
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
	var names []string
	for _, server := range wire.Spec.Servers {
		names = append(names, server.Hosts...)
	}
	names = hostSet(names)
	for _, name := range names[:min(len(names), maxHosts+1)] {
		from := labels.Everything()
		namespace, host, found := strings.Cut(name, "/")
		if namespace == "." {
			namespace = g.Namespace
		}
		if !found {
			host = name
		} else if namespace != "*" {
			from = labels.SelectorFromValidatedSet(labels.Set{corev1.LabelMetadataName: namespace})
		}
		g.Listeners = append(g.Listeners, index.Listener{Host: strings.TrimSuffix(host, "."), RoutesFrom: from})
	}
	return g, nil
}
