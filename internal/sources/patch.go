package sources

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Choice is the outcome for one object.
type Choice struct {
	// Match has a nil Secret if the object gets none.
	Match Match
	Patch Patch
}

// Patch is a list of changes to an object.
type Patch []change

// change sets a field, or with a nil value removes it.
type change struct {
	path  []string
	value any
}

// Give returns the choice that sets an object's Secret and records why.
func (o *Object) Give(match Match) Choice {
	name := match.Secret.Name
	var patch Patch
	switch {
	case o.Secret != nil && *o.Secret == name:
	case o.Kind.Reference:
		patch = Patch{{o.Kind.SecretField, map[string]any{"name": name}}}
	default:
		patch = Patch{{o.Kind.SecretField, name}}
	}
	return Choice{match, append(patch, o.setRecord(fmt.Sprintf("%s matches %s", name, match.Pattern))...)}
}

// Withdraw returns the choice that leaves an object with no Secret and no record.
func (o *Object) Withdraw() Choice {
	if o.Secret == nil {
		return Choice{}
	}
	return Choice{Patch: append(Patch{{path: o.Kind.SecretField}}, o.dropRecord()...)}
}

func (o *Object) setRecord(record string) Patch {
	size := len(recordAnnotation) + len(record)
	for key, value := range o.annotations {
		if key != recordAnnotation {
			size += len(key) + len(value)
		}
	}
	var patch Patch
	switch {
	case o.record() == record:
	case size > apivalidation.TotalAnnotationSizeLimitB: // the API server would refuse the object for our record
		return o.dropRecord()
	case len(o.annotations) == 0:
		patch = Patch{{[]string{"metadata", "annotations"}, map[string]any{recordAnnotation: record}}}
	default:
		patch = Patch{{recordField(), record}}
	}
	return append(patch, o.ownAnnotations()...)
}

func (o *Object) dropRecord() Patch {
	if _, recorded := o.annotations[recordAnnotation]; !recorded {
		return nil
	}
	patch := Patch{{path: recordField()}}
	if len(o.annotations) == 1 {
		// An empty map would be stored, and the next apply would write once more to drop it.
		patch = Patch{{path: []string{"metadata", "annotations"}}}
	}
	if i := slices.IndexFunc(o.managedFields, isOurEntry); i >= 0 {
		patch = append(patch, change{path: managedFieldsEntry(i)})
	}
	return patch
}

const fieldManager = "hostwarden"

func isOurEntry(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == fieldManager && entry.Operation == metav1.ManagedFieldsOperationUpdate
}

// ownAnnotations makes hostwarden an owner of the map of annotations, so that no server-side apply prunes
// the record with it, also while we are down. Owning no key of the map, we conflict with nobody.
func (o *Object) ownAnnotations() Patch {
	// An entry would turn field tracking on for an object that has none.
	if len(o.managedFields) == 0 || slices.ContainsFunc(o.managedFields, isOurEntry) {
		return nil
	}
	// The API server sorts applies first and then by time. In any other place, the next write would move the entry.
	place := 0
	for _, entry := range o.managedFields {
		if entry.Operation == metav1.ManagedFieldsOperationApply {
			place++
		}
	}
	return Patch{{managedFieldsEntry(place), metav1.ManagedFieldsEntry{
		Manager: fieldManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: o.Kind.Resource.GroupVersion().String(),
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:annotations":{}}}`),
	}}}
}

func managedFieldsEntry(i int) []string {
	return []string{"metadata", "managedFields", strconv.Itoa(i)}
}

func recordField() []string { return []string{"metadata", "annotations", recordAnnotation} }

// JSON returns the changes as a JSON Patch, or nil if there are none.
func (p Patch) JSON() []byte {
	if len(p) == 0 {
		return nil
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value,omitempty"`
	}
	var operations []operation
	for _, c := range p {
		o := operation{Op: "add", Value: c.value}
		if c.value == nil {
			o.Op = "remove"
		}
		for _, name := range c.path {
			o.Path += "/" + strings.ReplaceAll(name, "/", "~1")
		}
		operations = append(operations, o)
	}
	data, _ := json.Marshal(operations) // it holds only plain values
	return data
}

// Apply returns the object that the API server would make of the changes. It has no managedFields.
func (p Patch) Apply(object []byte) ([]byte, error) {
	var fields map[string]any
	if err := utiljson.Unmarshal(object, &fields); err != nil {
		return nil, err
	}
	for _, c := range p {
		if c.value == nil {
			unstructured.RemoveNestedField(fields, c.path...)
		} else if err := unstructured.SetNestedField(fields, c.value, c.path...); err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}
