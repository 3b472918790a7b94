package offline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
)

// unborn is the creation time of the first object that the files would create, and each further one
// is a second younger. So they are younger than all that is live, and as old as their order says.
var unborn = time.Date(9000, time.January, 1, 0, 0, 0, 0, time.UTC)

// Definition is an object in the files, of a kind that a job reads.
type Definition struct {
	Identity
	position manifest.Position
	template string
	// Written is the whole object as the file has it.
	Written []byte
	// Order is its place among the definitions.
	Order int
	// input is its place among all the objects in the files.
	input int
	// NameFault says why the API server would refuse its name or namespace.
	NameFault string
	parts
}

// parts is an object, in the pieces that an API server treats in different ways.
type parts struct {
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

// Object names the definition, with its place in the files.
func (d *Definition) Object() report.Object {
	return report.Object{
		Kind: string(d.Kind), Namespace: d.Namespace, Name: d.Name, File: d.position.File, Line: d.position.Line, Template: d.template,
	}
}

// Define picks the definitions out of the input. It counts the rest, and reports what is malformed.
func (w *World) Define(in manifest.Input, namespace string, out *report.Findings) []*Definition {
	w.noteUnrendered(in, out)
	var definitions []*Definition
	for i, obj := range in.Objects {
		gvk := schema.FromAPIVersionAndKind(obj.APIVersion, obj.Kind)
		k, exact := w.recognise(gvk)
		if !exact {
			w.skip(obj, gvk, out)
			continue
		}
		out.Checked[string(k)]++
		d := &Definition{position: obj.Position, template: obj.Template, Written: obj.JSON, Order: len(definitions), input: i}
		d.Kind = k
		if err := d.read(obj.JSON, namespace, w.apis[k]); err != nil {
			out.Add(report.Failure, "decode", d.Object(), err.Error())
			continue
		}
		if d.IsPlaceholder() {
			out.Add(report.Warning, "render", d.Object(),
				"its name or namespace is a placeholder, which kubectl refuses; fill that in first")
		}
		definitions = append(definitions, d)
	}
	return definitions
}

const unnamed = "(unnamed)"

// Placeholder finds what a tool or a person is meant to replace: $NAME, {{ name }}, <name>, CHANGE_ME, _.
var Placeholder = regexp.MustCompile(`\$[{(A-Za-z_]|\{\{|<.+>|__\w+__|[A-Z][A-Z_]{3}|^_+$`)

// IsPlaceholder reports whether the name or the namespace has yet to be filled in.
func (id Identity) IsPlaceholder() bool {
	return Placeholder.MatchString(id.Namespace) || Placeholder.MatchString(id.Name)
}

// read takes the object in as an API server would: it settles the namespace and the name.
func (d *Definition) read(data []byte, defaultNamespace string, a api) error {
	err := utiljson.Unmarshal(data, &d.parts)
	meta := &d.Metadata
	if meta.Name == "" && meta.GenerateName != "" {
		meta.Name = fmt.Sprintf("%sgenerated-%d", meta.GenerateName, d.Order+1)
	}
	meta.Namespace = cmp.Or(meta.Namespace, defaultNamespace)
	if a.clusterScoped {
		meta.Namespace = ""
	}
	d.Namespace, d.Name = meta.Namespace, cmp.Or(meta.Name, unnamed)
	switch {
	case err != nil:
		return undecodable(err)
	case meta.Name == "":
		return errors.New("metadata.name is missing")
	case validation.IsDNS1123Subdomain(meta.Name) != nil && !Placeholder.MatchString(meta.Name):
		d.NameFault = "metadata.name is not a valid name; use at most 253 lower-case letters, digits, dashes and dots"
	case meta.Namespace != "" && validation.IsDNS1123Label(meta.Namespace) != nil && !Placeholder.MatchString(meta.Namespace):
		d.NameFault = "metadata.namespace is not a valid name; use at most 63 lower-case letters, digits and dashes"
	}
	if a.withDefaults != nil {
		d.Spec = a.withDefaults(d.Spec)
	}
	return nil
}

// Over returns the object as it would be stored over old, which is nil for a new one. Its age and its
// status are the API server's to keep, whatever the file says.
func (d *Definition) Over(old []byte) []byte {
	next := d.parts
	var before parts
	if old == nil || utiljson.Unmarshal(old, &before) != nil {
		before.Metadata.CreationTimestamp = d.birth()
	}
	next.Metadata.CreationTimestamp, next.Metadata.Generation = before.Metadata.CreationTimestamp, before.Metadata.Generation
	next.Metadata.DeletionTimestamp, next.Status = nil, before.Status
	if old != nil && string(index.CanonicalJSON(before.Spec)) != string(index.CanonicalJSON(next.Spec)) {
		next.Metadata.Generation++
	}
	return Encode(next)
}

// asStored returns the object as it is written, which may be a dump of a cluster.
func (d *Definition) asStored() []byte {
	stored := d.parts
	if stored.Metadata.CreationTimestamp.IsZero() {
		stored.Metadata.CreationTimestamp = d.birth()
	}
	return Encode(stored)
}

func (d *Definition) birth() metav1.Time {
	return metav1.NewTime(unborn.Add(time.Duration(d.Order) * time.Second))
}

// Encode is json.Marshal for what cannot fail.
func Encode(value any) []byte {
	data, _ := json.Marshal(value) // only decoded JSON and plain structs come here
	return data
}
