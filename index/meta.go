package index

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Meta is the identity of a cached object, at a third of the size of metav1.ObjectMeta.
type Meta struct {
	Namespace       string
	Name            string
	UID             types.UID
	ResourceVersion string
	// Created is in Unix seconds, and 0 for an object that was never stored.
	Created int64
}

// GetObjectMeta lets an informer key and version the object. Changes to the result are not kept.
func (m *Meta) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, UID: m.UID, ResourceVersion: m.ResourceVersion}
}

// ID returns "namespace/name".
func (m *Meta) ID() string { return m.Namespace + "/" + m.Name }

// NamespacedName returns the namespace and the name.
func (m *Meta) NamespacedName() types.NamespacedName {
	return types.NamespacedName{Namespace: m.Namespace, Name: m.Name}
}

// SameName reports whether both have one namespace and name, whatever their UIDs.
func (m *Meta) SameName(other *Meta) bool {
	return m.Namespace == other.Namespace && m.Name == other.Name
}

// CompareAge orders objects oldest first, then by namespace and name. One that was never stored is
// younger than any that was.
func (m *Meta) CompareAge(other *Meta) int {
	if (m.Created == 0) != (other.Created == 0) {
		return cmp.Compare(other.Created, m.Created)
	}
	return cmp.Or(
		cmp.Compare(m.Created, other.Created),
		cmp.Compare(m.Namespace, other.Namespace),
		cmp.Compare(m.Name, other.Name),
	)
}

// WireMeta is the part of an object's metadata that the slim objects are made from.
type WireMeta struct {
	Namespace         string            `json:"namespace"`
	Name              string            `json:"name"`
	UID               types.UID         `json:"uid"`
	ResourceVersion   string            `json:"resourceVersion"`
	CreationTimestamp metav1.Time       `json:"creationTimestamp"`
	DeletionTimestamp string            `json:"deletionTimestamp"`
	Annotations       map[string]string `json:"annotations"`
}

// Slim returns the object's identity. It moves some more of the object's strings into the same memory, since one
// allocation wastes less than one for each string, rounded up.
func (w *WireMeta) Slim(more ...string) Meta {
	all := w.Name + string(w.UID) + w.ResourceVersion + strings.Join(more, "")
	next := func(like string) (part string) {
		part, all = all[:len(like)], all[len(like):]
		return part
	}
	m := Meta{Namespace: Shared(w.Namespace), Name: next(w.Name)}
	m.UID, m.ResourceVersion = types.UID(next(string(w.UID))), next(w.ResourceVersion)
	for i, text := range more {
		more[i] = next(text)
	}
	if !w.CreationTimestamp.IsZero() {
		m.Created = w.CreationTimestamp.Unix()
	}
	return m
}

// Marks is nil if the object has none.
func (w *WireMeta) Marks() *Marks { return MarksOf(w.Annotations, w.DeletionTimestamp) }
