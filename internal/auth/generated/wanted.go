package generated

import (
	"encoding/json"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hostwarden/hostwarden/index"
)

// format is part of every digest. A release that builds another spec from the same inputs must change it.
const format = "1"

// overhead is about what the metadata of an object takes.
const overhead = 400

// Wanted is an object that should exist. Its spec is built only if it has to be written.
type Wanted struct {
	ID
	Place

	digest      string
	labels      map[string]string
	annotations map[string]string
	// spec builds the spec of the object that has some metadata.
	spec func(*Object) json.RawMessage
}

// digestOf takes texts that hold no NUL, as no name, host or digest does.
func digestOf(parts ...string) string { return index.Digest(append(parts, format)...) }

// Matches reports whether a stored object, which may be nil, is as it should be.
func (w *Wanted) Matches(stored *Object) bool {
	if !stored.Ours() || stored.digest != w.digest || stored.Place != w.Place {
		return false
	}
	for name, value := range w.labels {
		if has, ok := stored.Labels[name]; !ok || has != value {
			return false
		}
	}
	return true
}

// Over returns the object as an update of a stored one, or with nil as a new one. What others have added to the
// metadata stays, but for what tells Istio to pass over the object.
func (w *Wanted) Over(stored *Object) *Object {
	o := &Object{TypeMeta: metav1.TypeMeta{APIVersion: w.Kind.Resource().GroupVersion().String(), Kind: string(w.Kind)}}
	if stored != nil {
		o.ObjectMeta = *stored.DeepCopy()
	}
	o.Namespace, o.Name = w.Namespace, w.Name
	o.Labels = labels.Merge(labels.Merge(o.Labels, w.labels), labels.Set{ManagedByLabel: managedByValue})
	o.Spec = w.spec(o)

	ours := map[string]string{digestAnnotation: w.digest, gatewayAnnotation: w.Gateway.Name, hostAnnotation: w.Host}
	maps.Copy(ours, w.annotations)
	if w.Owner.Name != "" {
		ours[policyAnnotation] = w.Owner.String()
	}
	if w.ForRoute() {
		ours[routeAnnotation] = w.Route.String()
	}
	if w.Kind != Config {
		ours[sealAnnotation] = seal(o.Spec)
		delete(o.Labels, revisionLabel)
	}
	maps.DeleteFunc(ours, func(_, value string) bool { return value == "" })
	maps.DeleteFunc(o.Annotations, func(name, _ string) bool {
		return strings.HasPrefix(name, annotationPrefix) || name == dryRunAnnotation
	})
	o.Annotations = labels.Merge(o.Annotations, ours)
	return o
}

// Manifest returns the object as it would be created.
func (w *Wanted) Manifest() json.RawMessage { return index.CanonicalJSON(encode(w.Over(nil))) }
