package sources

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/index"
)

const (
	// recordAnnotation says on an object which Secret it was given, as "NAME matches PATTERN".
	recordAnnotation = "hostwarden.io/source-secret"
	// ChooseAnnotation has the Secret chosen again at every write, if it is "true".
	ChooseAnnotation = "hostwarden.io/choose-source-secret"
)

// Object is what decides the Secret of an object of some Kind.
type Object struct {
	index.Meta
	Source
	Kind          Kind
	annotations   map[string]string
	managedFields []metav1.ManagedFieldsEntry
}

// Decode reads an object of the kind.
func (k Kind) Decode(data []byte) (*Object, error) {
	wire, err := index.Decode[struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}](data)
	if err != nil {
		return nil, err
	}
	meta := &wire.Metadata
	obj := &Object{Kind: k, annotations: meta.Annotations, managedFields: meta.ManagedFields}
	obj.Namespace, obj.Name = meta.Namespace, meta.Name
	if !meta.CreationTimestamp.IsZero() {
		obj.Created = meta.CreationTimestamp.Unix()
	}
	obj.Source, err = k.source(data)
	for _, exposure := range k.Exposures {
		if exposure.appliesTo(data, obj.URI) {
			obj.Exempt = exposure.reason
		}
	}
	return obj, err
}

func (e Exposure) appliesTo(object []byte, uri string) bool {
	return strings.HasPrefix(strings.ToLower(uri), e.URLPrefix) && !slices.ContainsFunc(e.Fields, func(field []string) bool {
		return slices.Contains([]string{"", `""`, "false"}, fieldAt(object, "", field))
	})
}

func (o *Object) record() string { return o.annotations[recordAnnotation] }

func (o *Object) keepsChoosing() bool { return o.annotations[ChooseAnnotation] == "true" }

// recordFits reports whether the record names the Secret that the object has.
func (o *Object) recordFits() bool {
	return o.Secret != nil && strings.HasPrefix(o.record(), *o.Secret+" matches ")
}

// Chosen returns the name of the object's Secret if hostwarden chose it, and otherwise "".
func (o *Object) Chosen() string {
	if o.recordFits() && !o.appliedWithSecret() {
		return *o.Secret
	}
	return ""
}

// LacksSecret reports whether a stored object could have a Secret and has none, though nobody removed one.
func (o *Object) LacksSecret() bool {
	removed := o.record() != "" && !o.keepsChoosing()
	return o.Secret == nil && o.URI != "" && o.Exempt == "" && !removed
}

func (o *Object) isAppliedBy(manager string) bool {
	return slices.ContainsFunc(o.managedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply && entry.Manager == manager
	})
}

// appliedWithSecret reports whether someone's manifest names the Secret, which makes it their choice
// although our record is still there. A manifest that has the record too is only a copy of the object.
func (o *Object) appliedWithSecret() bool {
	names := func(document []byte, prefix string) bool {
		return fieldAt(document, prefix, o.Kind.SecretField) != "" && fieldAt(document, prefix, recordField()) == ""
	}
	for _, entry := range o.managedFields {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil && names(entry.FieldsV1.GetRawBytes(), "f:") {
			return true
		}
	}
	return names([]byte(o.annotations[corev1.LastAppliedConfigAnnotation]), "")
}

// fieldAt returns the JSON of a field, or "" if that is missing or null.
func fieldAt(document json.RawMessage, prefix string, path []string) string {
	for _, name := range path {
		var fields map[string]json.RawMessage
		if json.Unmarshal(document, &fields) != nil {
			return ""
		}
		document = fields[prefix+name]
	}
	if string(document) == "null" {
		return ""
	}
	return string(document)
}
