package generated

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// definitionAnnotation has the UID of the Definition under which an object was written, or since adopted.
const definitionAnnotation = annotationPrefix + "crd-uid"

// DefinitionResource returns the API of CustomResourceDefinitions.
func DefinitionResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
}

// Definition is one installation of the CRD of AuthPolicies. To delete it deletes every policy, which no owner of
// one has asked for. nil is one that is not known.
type Definition struct {
	metav1.ObjectMeta `json:"metadata"`
}

// Fill implements index.Slim.
func (d *Definition) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}
	err := decode(&wire)
	d.ObjectMeta = wire.Metadata
	d.Annotations, d.ManagedFields = nil, nil
	return err
}

// Stands reports whether the CRD exists, and is not being deleted.
func (d *Definition) Stands() bool { return d != nil && d.DeletionTimestamp == nil }

// Inherited reports whether a policy's stored object was written under an earlier installation of the CRD. One that
// does not say, as those of earlier releases do not, was if it is older than the CRD.
func (d *Definition) Inherited(o *Object) bool {
	if d == nil || o.Owner.Name == "" {
		return false
	}
	if o.definition != "" {
		return o.definition != string(d.UID)
	}
	return o.Created < d.CreationTimestamp.Unix()
}
