package generated

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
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

// Object is what hostwarden keeps of a stored object of a generated kind, or one that is about to be written.
type Object struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	// Spec is nil in one that was read.
	Spec json.RawMessage `json:"spec"`

	// Place is zero in a foreign object.
	Place `json:"-"`
	// Hosts are those that a config lists, with its lookup key and probe.
	Hosts  index.Hosts `json:"-"`
	Report Report      `json:"-"`
	// Foreign is set on a CUSTOM policy that is not ours.
	Foreign *ForeignCheck `json:"-"`
	// Former is set on what a release before 0.4.0 wrote, and on a config that still serves such objects.
	Former *Former `json:"-"`

	// digest is empty if the spec has been edited.
	digest string
}

// Report is what Authorino says of a config.
type Report struct {
	// Broken says why it could not load the config, or is empty. An earlier revision may then be judging.
	Broken     string
	HostsReady index.Hosts
}

// ID returns the object's kind and name.
func (o *Object) ID() ID {
	return ID{Kind(o.Kind), types.NamespacedName{Namespace: o.Namespace, Name: o.Name}}
}

// Ours reports whether the object exists, and carries our label.
func (o *Object) Ours() bool { return o != nil && o.Labels[ManagedByLabel] == managedByValue }

// Fill implements index.Slim.
func (o *Object) Fill(decode func(wire any) error) error {
	var wire struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     json.RawMessage   `json:"spec"`
		Status   json.RawMessage   `json:"status"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	o.TypeMeta, o.ObjectMeta = wire.TypeMeta, wire.Metadata
	o.ManagedFields = nil
	kind := Kind(o.Kind)
	if kind == Config {
		_ = json.Unmarshal(spec.FieldsOf(wire.Spec)["hosts"], &o.Hosts) // one odd object must not stop the informer
		slices.Sort(o.Hosts)
	}
	if !o.Ours() {
		o.Labels, o.Annotations = nil, nil
		if kind == Check {
			o.Foreign = readForeignCheck(wire.Spec)
		}
		return nil
	}
	o.readPlace()
	o.Former = o.readFormer(wire.Spec)
	if kind == Config {
		o.Report = readReport(wire.Status)
	}
	if o.unedited(wire.Spec) {
		o.digest = o.Annotations[digestAnnotation]
	}
	return nil
}

// readPlace leaves out an owner from which the object's name does not follow: an edit must not pass it to another policy.
func (o *Object) readPlace() {
	owner, gateway := parseName(o.Annotations[policyAnnotation]), o.Annotations[gatewayAnnotation]
	id := o.ID()
	switch id.Kind {
	case Config:
		id = configID(owner, o.Annotations[epochAnnotation])
	case Check:
		id = checkID(owner, types.NamespacedName{Namespace: o.Namespace, Name: gateway})
	}
	if id == o.ID() {
		o.Owner = owner
	}
	if gateway != "" {
		o.Gateway = types.NamespacedName{Namespace: o.Namespace, Name: strings.TrimSuffix(gateway, denySuffix)}
	}
	o.Host = o.Annotations[hostAnnotation]
	if kind, route, named := strings.Cut(o.Annotations[routeAnnotation], " "); named {
		o.Route = routing.RefTo(kind, parseName(route))
	}
}

func parseName(text string) types.NamespacedName {
	namespace, name, _ := strings.Cut(text, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func (o *Object) unedited(stored json.RawMessage) bool {
	if Kind(o.Kind) == Config {
		// The CRD adds defaults, so its spec has no seal. But each of our updates lists the generation that it comes to.
		return o.Generation == 1 || o.Hosts.Has(o.probe(o.Generation))
	}
	inForce := o.Labels[revisionLabel] == "" && o.Annotations[dryRunAnnotation] == ""
	return inForce && o.Annotations[sealAnnotation] == seal(stored)
}

func seal(spec json.RawMessage) string { return index.Digest(string(index.CanonicalJSON(spec))) }

// probe is a host that only one revision of a config lists. Authorino's status names no generation, but once it has
// that host, that revision is the one that judges.
func (o *Object) probe(generation int64) string {
	return "probe/" + o.Namespace + "/" + o.Name + "/" + strconv.FormatInt(generation, 10)
}

func readReport(status json.RawMessage) (r Report) {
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
	r.HostsReady = index.HostsOf(wire.Summary.HostsReady)
	for _, c := range wire.Conditions {
		if c.Type == "Ready" && c.Status != "True" && (c.Reason == "Invalid" || c.Reason == "CachingError") {
			r.Broken = strings.TrimSuffix(c.Reason+": "+c.Message, ": ")
		}
	}
	return r
}

// Loaded reports whether a config exists, and Authorino judges a lookup key by the revision that is stored. Its Ready
// condition does not count, which is also false where another config has one of its host names.
func (o *Object) Loaded(key string) bool {
	if o == nil || o.Report.Broken != "" || !o.Report.HostsReady.Has(key) {
		return false
	}
	return o.Generation == 1 || o.Report.HostsReady.Has(o.probe(o.Generation))
}

// SchemeDigest returns that of the policy's scheme which a config was made from.
func (o *Object) SchemeDigest() string { return o.Annotations[schemeAnnotation] }
