package offline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/openapi"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
)

// Identity is what makes two definitions one object.
type Identity struct {
	Kind            Kind
	Namespace, Name string
}

// IdentityOf returns that of an object that a report names.
func IdentityOf(obj report.Object) Identity { return Identity{Kind(obj.Kind), obj.Namespace, obj.Name} }

// Compare orders by kind, namespace and name.
func (id Identity) Compare(other Identity) int {
	return cmp.Or(cmp.Compare(id.Kind, other.Kind), cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}

// Placeholder finds what a tool or a person is meant to replace: $NAME, {{ name }}, <name>, CHANGE_ME, _.
var Placeholder = regexp.MustCompile(`\$[{(A-Za-z_]|\{\{|<.+>|__\w+__|[A-Z][A-Z_]{3}|^_+$`)

// IsPlaceholder reports whether the name or the namespace has yet to be filled in.
func (id Identity) IsPlaceholder() bool {
	return Placeholder.MatchString(id.Namespace) || Placeholder.MatchString(id.Name)
}

// Object is one definition of an object, from the files, a base or a cluster.
type Object struct {
	Identity
	parts
	// JSON is the whole object as it was read.
	JSON []byte
	// position and template are empty for an object that is live.
	position manifest.Position
	template string
	// Order is its place in the files. That of a base's object is negative, so that it is older than any in the files.
	Order int
	// NameFault says why the API server would refuse its name or namespace.
	NameFault string
	// NoNamespace says that its file names none, so that its namespace is a guess.
	NoNamespace bool
	// stored says that JSON is as a cluster has it.
	stored bool
}

// parts is an object, in the pieces that an API server treats in different ways.
type parts struct {
	APIKind  string `json:"kind,omitempty"`
	Metadata struct {
		Namespace         string            `json:"namespace,omitempty"`
		Name              string            `json:"name"`
		GenerateName      string            `json:"generateName,omitempty"`
		CreationTimestamp metav1.Time       `json:"creationTimestamp"`
		DeletionTimestamp *metav1.Time      `json:"deletionTimestamp,omitempty"`
		Generation        int64             `json:"generation,omitempty"`
		Labels            map[string]string `json:"labels,omitempty"`
		Annotations       map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Type   json.RawMessage `json:"type,omitempty"`
	Spec   json.RawMessage `json:"spec,omitempty"`
	Status json.RawMessage `json:"status,omitempty"`
}

// InFiles reports whether the object, which may be nil, comes from the files and not from what is live.
func (o *Object) InFiles() bool { return o != nil && o.position.File != "" }

// Describe names the object, with its place in the files or else its age.
func (o *Object) Describe() report.Object {
	obj := report.Object{
		Kind: string(o.Kind), Namespace: o.Namespace, Name: o.Name, File: o.position.File, Line: o.position.Line, Template: o.template,
	}
	if !o.InFiles() {
		obj.Created = o.Metadata.CreationTimestamp.UTC()
	}
	return obj
}

// ReadSpec decodes the spec, and leaves out a field of the wrong type. The server does not read such fields.
func (o *Object) ReadSpec(into any) { _ = json.Unmarshal(o.Spec, into) }

const unnamed = "(unnamed)"

// read takes the object in as an API server would: it settles the namespace and the name, which defaultNamespace
// is empty for if the kind has none.
func (o *Object) read(defaultNamespace string) error {
	err := utiljson.Unmarshal(o.JSON, &o.parts)
	meta := &o.Metadata
	if meta.Name == "" && meta.GenerateName != "" {
		meta.Name = fmt.Sprintf("%sgenerated-%d", meta.GenerateName, o.Order+1)
	}
	o.NoNamespace, meta.Namespace = meta.Namespace == "", cmp.Or(meta.Namespace, defaultNamespace)
	if defaultNamespace == "" {
		meta.Namespace = ""
	}
	o.Namespace, o.Name = meta.Namespace, cmp.Or(meta.Name, unnamed)
	switch {
	case err != nil:
		return undecodable(err)
	case meta.Name == "":
		return errors.New("metadata.name is missing")
	case validation.IsDNS1123Subdomain(meta.Name) != nil && !Placeholder.MatchString(meta.Name):
		o.NameFault = "metadata.name is not a valid name; use at most 253 lower-case letters, digits, dashes and dots"
	case meta.Namespace != "" && validation.IsDNS1123Label(meta.Namespace) != nil && !Placeholder.MatchString(meta.Namespace):
		o.NameFault = "metadata.namespace is not a valid name; use at most 63 lower-case letters, digits and dashes"
	}
	if o.Kind == PolicyKind {
		o.Spec = withTargetGroup(o.Spec)
	}
	return nil
}

// withTargetGroup applies the one default of our CRD, so that a policy can equal its stored self.
func withTargetGroup(spec json.RawMessage) json.RawMessage {
	var fields, ref map[string]json.RawMessage
	if json.Unmarshal(spec, &fields) != nil || json.Unmarshal(fields["targetRef"], &ref) != nil || ref == nil || ref["group"] != nil {
		return spec
	}
	ref["group"] = Encode(index.GatewayGroup)
	fields["targetRef"] = Encode(ref)
	return Encode(fields)
}

// unborn is the creation time of the first object that the files would create, and each further one
// is a second younger. So they are younger than all that is live, and as old as their order says.
var unborn = time.Date(9000, time.January, 1, 0, 0, 0, 0, time.UTC)

func (o *Object) birth() metav1.Time {
	return metav1.NewTime(unborn.Add(time.Duration(o.Order) * time.Second))
}

// Over returns the object as it would be stored over old, which is nil for a new one. Its age and its
// status are the API server's to keep, whatever the file says.
func (o *Object) Over(old []byte) []byte {
	next := o.parts
	var before parts
	if old == nil || utiljson.Unmarshal(old, &before) != nil {
		before.Metadata.CreationTimestamp = o.birth()
	}
	next.Metadata.CreationTimestamp, next.Metadata.Generation = before.Metadata.CreationTimestamp, before.Metadata.Generation
	next.Metadata.DeletionTimestamp, next.Status = nil, before.Status
	if old != nil && string(index.CanonicalJSON(before.Spec)) != string(index.CanonicalJSON(next.Spec)) {
		next.Metadata.Generation++
	}
	return Encode(next)
}

// asStored returns the object as it is written, which may be a dump of a cluster.
func (o *Object) asStored() []byte {
	if o.stored {
		return o.JSON
	}
	stored := o.parts
	if stored.Metadata.CreationTimestamp.IsZero() {
		stored.Metadata.CreationTimestamp = o.birth()
	}
	return Encode(stored)
}

// Encode is json.Marshal for what cannot fail.
func Encode(value any) []byte {
	data, _ := json.Marshal(value) // only decoded JSON and plain structs come here
	return data
}

func decodeInto[T any](data []byte, put func(*T)) error {
	obj, err := index.Decode[T](data)
	if err != nil {
		return undecodable(err)
	}
	put(obj)
	return nil
}

// undecodable names the field at fault, and neither its value nor our Go types.
func undecodable(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok || mismatch.Field == "" {
		return errors.New("the object has a malformed field, such as its metadata or a time")
	}
	want := map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
	}[mismatch.Type.Kind()]
	got, _, _ := strings.Cut(mismatch.Value, " ") // a number is followed by its digits
	return errors.New(openapi.Mismatch(mismatch.Field, cmp.Or(want, "integer"), strings.Replace(got, "bool", "boolean", 1)))
}
