package generated

import (
	"cmp"
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hostwarden/hostwarden/index"
)

// format begins every digest. A release that builds another spec from the same inputs must change it.
const format = "1"

// overhead is about what the metadata of an object takes.
const overhead = 400

// Wanted is an object that should exist. Its spec is built only if it has to be written.
type Wanted struct {
	ID
	Place

	digest, epoch, schemeDigest string
	upgrading                   bool
	labels                      map[string]string
	// spec builds the spec. A config lists the probe, unless that is empty.
	spec func(w *Wanted, probe string) json.RawMessage
}

// Matches reports whether a stored object, which may be nil, is as it should be.
func (w *Wanted) Matches(stored *Object) bool {
	if !stored.Ours() || stored.digest != w.digest || stored.Place != w.Place {
		return false
	}
	for name, value := range w.labels {
		if stored.added == nil || !labels.Set(stored.added.Labels).Has(name) || stored.added.Labels[name] != value {
			return false
		}
	}
	return true
}

// Over returns the object as an update of a stored one, or with nil as a new one. What others have added to the
// metadata stays, but for what tells Istio to pass over the object. definition may be nil.
func (w *Wanted) Over(stored *Object, definition *Definition) *Object {
	o, meta, probe := &Object{Kind: w.Kind, Meta: index.Meta{Namespace: w.Namespace, Name: w.Name}}, metav1.ObjectMeta{}, ""
	if stored != nil {
		o.Meta, probe = stored.Meta, stored.probe(stored.generation+1)
		meta = *cmp.Or(stored.added, &meta)
	}
	meta.Namespace, meta.Name, meta.UID, meta.ResourceVersion = o.Namespace, o.Name, o.UID, o.ResourceVersion
	meta.Labels = labels.Merge(labels.Merge(meta.Labels, w.labels), labels.Set{ManagedByLabel: managedByValue})
	spec := w.spec(w, probe)
	meta.Annotations = labels.Merge(meta.Annotations, w.annotations(spec, definition))
	if w.Kind != Config {
		delete(meta.Labels, revisionLabel)
	}
	o.manifest = &manifest{TypeMeta: metav1.TypeMeta{APIVersion: w.Kind.Resource().GroupVersion().String(), Kind: string(w.Kind)}, Metadata: meta, Spec: spec}
	return o
}

func (w *Wanted) annotations(spec json.RawMessage, definition *Definition) map[string]string {
	ours := map[string]string{
		digestAnnotation: w.digest, schemeAnnotation: w.schemeDigest, epochAnnotation: w.epoch, gatewayAnnotation: w.Gateway.Name, hostAnnotation: w.Host,
	}
	if w.Owner.Name != "" {
		ours[policyAnnotation] = w.Owner.String()
	}
	if w.ForRoute() {
		ours[routeAnnotation] = w.Route.String()
	}
	if w.Kind != Config {
		ours[sealAnnotation] = seal(spec)
	}
	if w.upgrading {
		ours[upgradeAnnotation] = "true"
	}
	if definition != nil {
		ours[definitionAnnotation] = string(definition.UID)
	}
	maps.DeleteFunc(ours, func(_, value string) bool { return value == "" })
	return ours
}

// Manifest returns the object as it would be created.
func (w *Wanted) Manifest() json.RawMessage { return index.CanonicalJSON(encode(w.Over(nil, nil))) }
