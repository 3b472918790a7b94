package offline

import (
	"cmp"
	"encoding/json"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// IngressClassKind is read for its default, which the API server gives to a new Ingress that names no class.
const IngressClassKind Kind = "IngressClass"

const classField = "ingressClassName"

// IsClassless reports whether a definition is of an Ingress to which the API server would give the default class.
func (d *Definition) IsClassless() bool {
	_, annotated := d.Metadata.Annotations[networkingv1beta1.AnnotationIngressClass]
	return d.Kind == Kind(hosts.Ingress) && !annotated && specFields(d.Spec)[classField] == nil
}

// FillClass gives a classless Ingress the class that it would be stored with: that of its old self, or the default.
func (w *World) FillClass(d *Definition) {
	var class json.RawMessage
	var old parts
	if json.Unmarshal(w.Stored[d.Identity], &old) == nil {
		class = specFields(old.Spec)[classField]
	} else if name := w.Hosts.defaultClass(); name != "" {
		class = Encode(name)
	}
	if fields := specFields(d.Spec); fields != nil && class != nil {
		fields[classField] = class
		d.Spec = Encode(fields)
	}
}

// specFields leaves out those that are null, and returns nil for a spec that is malformed.
func specFields(spec json.RawMessage) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(spec, &fields) // that is reported when the object is stored
	if string(fields[classField]) == "null" {
		delete(fields, classField)
	}
	return fields
}

// defaultClass follows the API server: of several defaults, the newest counts.
func (h *HostSet) defaultClass() string {
	defaults := slices.DeleteFunc(h.classes.All(), func(class *metav1.PartialObjectMetadata) bool {
		return class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] != "true"
	})
	if len(defaults) == 0 {
		return ""
	}
	return slices.MinFunc(defaults, func(a, b *metav1.PartialObjectMetadata) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}).Name
}
