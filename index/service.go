package index

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GatewayNameLabel is on the pods that Istio applies a Gateway's checks and filters to.
const GatewayNameLabel = "gateway.networking.k8s.io/gateway-name"

// ServiceResource returns the API of Services.
func ServiceResource() schema.GroupVersionResource {
	return corev1.SchemeGroupVersion.WithResource("services")
}

// Service is what hostwarden keeps of a Service.
type Service struct {
	Meta
	// Gateway is the name of the one whose pods it selects, or empty.
	Gateway string
	// Targets has the ports that it leads to another number on those pods, with that number.
	Targets map[int32]int32
}

// Fill implements Slim.
func (s *Service) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata WireMeta `json:"metadata"`
		Spec     struct {
			Selector map[string]string    `json:"selector"`
			Ports    []corev1.ServicePort `json:"ports"`
		} `json:"spec"`
	}
	err := decode(&wire)
	s.Meta, s.Gateway = wire.Metadata.Slim(), wire.Spec.Selector[GatewayNameLabel]
	for _, port := range wire.Spec.Ports {
		if target := port.TargetPort.IntVal; s.Gateway != "" && target != 0 && target != port.Port && port.Protocol != corev1.ProtocolUDP {
			if s.Targets == nil {
				s.Targets = map[int32]int32{}
			}
			s.Targets[port.Port] = target
		}
	}
	return err
}
