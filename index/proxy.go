package index

import (
	"hash/maphash"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ProxyResource returns the API of Contour's HTTPProxy.
func ProxyResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "projectcontour.io", Version: "v1", Resource: "httpproxies"}
}

const (
	contourClassAnnotation = "projectcontour.io/ingress.class"
	ingressClassAnnotation = "kubernetes.io/ingress.class"
	handoverAnnotation     = "hostwarden.io/handover"
)

// Proxy is what hostwarden keeps of an HTTPProxy.
type Proxy struct {
	Meta
	// Class is the ingress class that Contour would use; empty if unset.
	Class string
	// FQDN is lower-cased, and empty for an HTTPProxy without a virtual host.
	FQDN string
	// Overridden is nil unless the object names another class, which Contour ignores.
	Overridden *ClassOverride
	// Handover is the annotation hostwarden.io/handover.
	Handover string
	// Terminating says that the object is only waiting to be deleted.
	Terminating bool
}

// ClassOverride says which class settings of an HTTPProxy lose to which.
type ClassOverride struct {
	Winner  ClassSetting
	Ignored []ClassSetting
}

// ClassSetting is one of the three places where an HTTPProxy can name its class.
type ClassSetting struct {
	Field string
	Class string
}

// Fill implements Slim.
func (p *Proxy) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata struct {
			wireMeta
			DeletionTimestamp string `json:"deletionTimestamp"`
		} `json:"metadata"`
		Spec struct {
			IngressClassName string `json:"ingressClassName"`
			VirtualHost      struct {
				FQDN string `json:"fqdn"`
			} `json:"virtualhost"`
		} `json:"spec"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	p.Meta = wire.Metadata.slim()
	p.FQDN = strings.ToLower(wire.Spec.VirtualHost.FQDN)
	class, overridden := effectiveClass(wire.Metadata.Annotations, wire.Spec.IngressClassName)
	p.Class, p.Overridden = shared(class), overridden
	p.Handover, p.Terminating = clipped(wire.Metadata.Annotations[handoverAnnotation]), wire.Metadata.DeletionTimestamp != ""
	return nil
}

func clipped(value string) string {
	if len(value) <= maxValue {
		return value
	}
	return strings.Clone(value[:maxValue])
}

// IngressClass returns the class that Contour gives an Ingress or an HTTPProxy with these annotations
// and this spec.ingressClassName.
func IngressClass(annotations map[string]string, field string) string {
	class, _ := effectiveClass(annotations, field)
	return shared(class)
}

// effectiveClass follows Contour: the first annotation that is present hides the second even when
// it is empty, and the field counts only if that leaves the class empty.
func effectiveClass(annotations map[string]string, field string) (string, *ClassOverride) {
	contourClass, present := annotations[contourClassAnnotation]
	contour := ClassSetting{"annotation " + contourClassAnnotation, clipped(contourClass)}
	ingress := ClassSetting{"annotation " + ingressClassAnnotation, clipped(annotations[ingressClassAnnotation])}
	spec := ClassSetting{"spec.ingressClassName", clipped(field)}

	winner := ingress
	if present {
		winner = contour
	}
	if winner.Class == "" && field != "" {
		winner = spec
	}
	var ignored []ClassSetting
	for _, setting := range []ClassSetting{ingress, spec} {
		if setting.Class != "" && setting.Class != winner.Class {
			ignored = append(ignored, setting)
		}
	}
	if ignored == nil {
		return winner.Class, nil
	}
	return winner.Class, &ClassOverride{Winner: winner, Ignored: ignored}
}

// FQDNIndex is the index function for HTTPProxies. It leaves the class out, so that one lookup finds a
// host's holders in every class.
//
// An indexer keeps a set for each value, which costs more than the Proxy in it. So hosts share a few
// thousand values, by a hash whose seed nobody outside knows, and a lookup filters what it gets.
type FQDNIndex struct{ seed maphash.Seed }

// NewFQDNIndex returns an index function with a seed of its own.
func NewFQDNIndex() FQDNIndex { return FQDNIndex{maphash.MakeSeed()} }

// Value returns the index value under which the holders of a lower-cased FQDN are found.
func (x FQDNIndex) Value(fqdn string) string {
	return strconv.FormatUint(maphash.String(x.seed, fqdn)%2048, 36)
}

// Values returns the index values of an HTTPProxy.
func (x FQDNIndex) Values(p *Proxy) []string {
	if p.FQDN == "" {
		return nil
	}
	return []string{x.Value(p.FQDN)}
}
