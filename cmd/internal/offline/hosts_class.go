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

const classField = "ingressClassName"

// WithClass returns an Ingress that names no class with the one that the API server would store: that of its old self, or
// the default. It returns any other object as it is.
func (w *World) WithClass(o *Object) *Object {
	fields := specFields(o.Spec)
	_, annotated := o.Metadata.Annotations[networkingv1beta1.AnnotationIngressClass]
	if o.Kind != Kind(hosts.Ingress) || annotated || fields == nil || fields[classField] != nil {
		return o
	}
	var old parts
	if json.Unmarshal(w.Stored[o.Identity], &old) == nil {
		fields[classField] = specFields(old.Spec)[classField]
	} else if name := w.Hosts.defaultClass(); name != "" {
		fields[classField] = Encode(name)
	}
	if fields[classField] == nil {
		return o
	}
	filled := *o
	filled.Spec = Encode(fields)
	return &filled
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
