package generated

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

const (
	// ManagedByLabel marks the objects that hostwarden has generated.
	ManagedByLabel = "app.kubernetes.io/managed-by"
	// OursSelector selects them.
	OursSelector   = ManagedByLabel + "=" + managedByValue
	managedByValue = "hostwarden"

	// With either of these, Istio passes over an object.
	revisionLabel    = "istio.io/rev"
	dryRunAnnotation = "istio.io/dry-run"
)

// The annotations of a generated object. Their names and forms are stored data.
const (
	annotationPrefix = "hostwarden.io/"
	// The owner is named in an annotation, since a name may be too long for a label. There is no ownerReference: the
	// garbage collector could take an AuthConfig, but not the check in another namespace that sends requests to it.
	policyAnnotation  = annotationPrefix + "policy"
	gatewayAnnotation = annotationPrefix + "gateway"
	hostAnnotation    = annotationPrefix + "host"
	routeAnnotation   = annotationPrefix + "route"
	// digestAnnotation is that of all that the spec was made from, so that no spec is built only to be compared.
	digestAnnotation = annotationPrefix + "digest"
	// sealAnnotation is the digest of the spec itself, which shows an edit.
	sealAnnotation   = annotationPrefix + "seal"
	schemeAnnotation = annotationPrefix + "policy-scheme-digest"
	// epochAnnotation is part of the name of an AuthConfig that replaced another, in a release before 0.4.0.
	epochAnnotation = annotationPrefix + "epoch"
)

// Place says what an object is for. A field that does not apply is zero.
type Place struct {
	// Owner is the policy that it was generated for, or whose lookup key or stamp a filter has.
	Owner types.NamespacedName
	// Gateway is that of a check, a filter or an anonymous AuthConfig.
	Gateway types.NamespacedName
	// Host is that of a filter for a virtual host, and Route that of one for a route on it.
	Host  string
	Route routing.Ref
}

// ForRoute reports whether the place is that of one route's filter.
func (p Place) ForRoute() bool { return p.Route.Name != "" }

// Object is what hostwarden keeps of a stored object of a generated kind, or one that is about to be written. There are
// three for each policy, so it keeps no spec, and of its own annotations only what they say.
type Object struct {
	index.Meta
	Kind Kind
	// Terminating says that it is only waiting to be deleted.
	Terminating bool
	// Place is zero in a foreign object.
	Place
	// Hosts are those that a config lists, with its lookup key and probe.
	Hosts index.Hosts
	// SchemeDigest is that of the policy's scheme which a config was made from.
	SchemeDigest string
	// Broken says why Authorino could not load a config, or is empty. An earlier revision may then be judging.
	Broken string
	// Foreign is set on a CUSTOM policy that is not ours.
	Foreign *ForeignCheck
	// Former is set on what a release before 0.4.0 wrote, and on a config that still serves such objects.
	Former *Former

	ours, loaded bool
	generation   int64
	// digest is empty if the spec has been edited.
	digest, epoch, definition string
	// added is the metadata that others have added, or nil.
	added *metav1.ObjectMeta
	// manifest is set in one that is about to be written.
	manifest *manifest
}

type manifest struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     json.RawMessage   `json:"spec"`
	Status   json.RawMessage   `json:"status,omitempty"`
}

// MarshalJSON implements json.Marshaler, for an object that is about to be written.
func (o *Object) MarshalJSON() ([]byte, error) { return json.Marshal(o.manifest) }

// GetObjectMeta has the finalizers too, which a deletion must know of.
func (o *Object) GetObjectMeta() metav1.Object {
	meta := o.Meta.GetObjectMeta()
	if o.added != nil {
		meta.SetFinalizers(o.added.Finalizers)
	}
	return meta
}

// ID returns the object's kind and name.
func (o *Object) ID() ID { return ID{o.Kind, o.NamespacedName()} }

// Ours reports whether the object exists, and carries our label.
func (o *Object) Ours() bool { return o != nil && o.ours }

// Fill implements index.Slim.
func (o *Object) Fill(decode func(wire any) error) error {
	var wire manifest
	if err := decode(&wire); err != nil {
		return err
	}
	meta := wire.Metadata
	identity := index.WireMeta{
		Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion, CreationTimestamp: meta.CreationTimestamp,
	}
	o.Meta, o.Kind, o.generation = identity.Slim(), Kind(index.Shared(wire.Kind)), meta.Generation
	o.ours, o.Terminating = meta.Labels[ManagedByLabel] == managedByValue, meta.DeletionTimestamp != nil
	if o.Kind == Config {
		_ = json.Unmarshal(spec.FieldsOf(wire.Spec)["hosts"], &o.Hosts) // one odd object must not stop the informer
		o.Hosts = lists.Set(o.Hosts)
	}
	if !o.ours {
		// Only a lookup key, or the wildcard over every one, can be taken from us.
		o.Hosts = lists.Where(o.Hosts, func(host string) bool { return host == index.AnyHost || strings.Contains(host, "/") })
		if o.Kind == Check {
			o.Foreign = readForeignCheck(wire.Spec)
		}
		return nil
	}
	o.epoch, o.definition = meta.Annotations[epochAnnotation], index.Shared(meta.Annotations[definitionAnnotation])
	o.readPlace(meta.Annotations)
	o.Former = readFormer(&wire)
	if o.Kind == Config {
		o.SchemeDigest = index.Shared(meta.Annotations[schemeAnnotation])
		o.readReport(wire.Status)
	}
	if o.unedited(&wire) {
		o.digest = meta.Annotations[digestAnnotation]
	}
	o.added = addedTo(meta)
	return nil
}

// readPlace leaves out an owner from which the object's name does not follow: an edit must not pass it to another policy.
func (o *Object) readPlace(annotations map[string]string) {
	owner, gateway := parseName(annotations[policyAnnotation]), index.Shared(annotations[gatewayAnnotation])
	id := o.ID()
	switch id.Kind {
	case Config:
		id = configID(owner, o.epoch)
	case Check:
		id = checkID(owner, types.NamespacedName{Namespace: o.Namespace, Name: gateway})
	}
	if id == o.ID() {
		o.Owner = owner
	}
	if gateway != "" {
		o.Gateway = types.NamespacedName{Namespace: o.Namespace, Name: strings.TrimSuffix(gateway, denySuffix)}
	}
	o.Host = annotations[hostAnnotation]
	if kind, route, named := strings.Cut(annotations[routeAnnotation], " "); named {
		o.Route = routing.RefTo(kind, parseName(route))
	}
}

func parseName(text string) types.NamespacedName {
	namespace, name, _ := strings.Cut(text, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func (o *Object) unedited(stored *manifest) bool {
	if o.Kind == Config {
		// The CRD adds defaults, so its spec has no seal. But each of our updates lists the generation that it comes to.
		return o.generation == 1 || o.Hosts.Has(o.probe(o.generation))
	}
	meta := stored.Metadata
	inForce := meta.Labels[revisionLabel] == "" && meta.Annotations[dryRunAnnotation] == ""
	return inForce && meta.Annotations[sealAnnotation] == seal(stored.Spec)
}

// addedTo returns what an update must keep of some metadata, or nil. It leaves out what tells Istio to pass over an object.
func addedTo(meta metav1.ObjectMeta) *metav1.ObjectMeta {
	delete(meta.Labels, ManagedByLabel)
	maps.DeleteFunc(meta.Annotations, func(name, _ string) bool {
		return strings.HasPrefix(name, annotationPrefix) || name == dryRunAnnotation
	})
	if len(meta.Labels)+len(meta.Annotations)+len(meta.Finalizers)+len(meta.OwnerReferences) == 0 {
		return nil
	}
	return &metav1.ObjectMeta{Labels: meta.Labels, Annotations: meta.Annotations, Finalizers: meta.Finalizers, OwnerReferences: meta.OwnerReferences}
}

func seal(spec json.RawMessage) string { return index.Digest(string(index.CanonicalJSON(spec))) }

// probe is a host that only one revision of a config lists. Authorino's status names no generation, but once it has
// that host, that revision is the one that judges.
func (o *Object) probe(generation int64) string {
	return "probe/" + o.Namespace + "/" + o.Name + "/" + strconv.FormatInt(generation, 10)
}

func (o *Object) readReport(status json.RawMessage) {
	var wire struct {
		Conditions []struct {
			Type    string `json:"type"`
			Status  string `json:"status"`
			Reason  string `json:"reason"`
			Message string `json:"message"`
		} `json:"conditions"`
		Summary struct {
			HostsReady []string `json:"hostsReady"`
		} `json:"summary"`
	}
	_ = json.Unmarshal(status, &wire) // what cannot be read is not ready
	for _, c := range wire.Conditions {
		if c.Type == "Ready" && c.Status != "True" && (c.Reason == "Invalid" || c.Reason == "CachingError") {
			o.Broken = strings.TrimSuffix(c.Reason+": "+c.Message, ": ")
		}
	}
	key := LookupKey(o.Owner)
	if o.Gateway.Name != "" {
		key = OpenKey(o.Gateway)
	}
	ready := index.HostsOf(wire.Summary.HostsReady)
	o.loaded = o.Broken == "" && ready.Has(key) && (o.generation == 1 || ready.Has(o.probe(o.generation)))
}

// Loaded reports whether a config exists, and Authorino judges its lookup key by the revision that is stored. Its Ready
// condition does not count, which is also false where another config has one of its host names.
func (o *Object) Loaded() bool { return o != nil && o.loaded }
