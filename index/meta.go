package index

import (
	"cmp"
	"unique"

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

// wireMeta is the part of an object's metadata that the slim objects are made from.
type wireMeta struct {
	Namespace         string            `json:"namespace"`
	Name              string            `json:"name"`
	UID               types.UID         `json:"uid"`
	ResourceVersion   string            `json:"resourceVersion"`
	CreationTimestamp metav1.Time       `json:"creationTimestamp"`
	DeletionTimestamp string            `json:"deletionTimestamp"`
	Annotations       map[string]string `json:"annotations"`
}

func (w *wireMeta) slim() Meta {
	// One allocation wastes less than three, each rounded up.
	all, name, uid := w.Name+string(w.UID)+w.ResourceVersion, len(w.Name), len(w.Name)+len(w.UID)
	m := Meta{Namespace: shared(w.Namespace), Name: all[:name], UID: types.UID(all[name:uid]), ResourceVersion: all[uid:]}
	if !w.CreationTimestamp.IsZero() {
		m.Created = w.CreationTimestamp.Unix()
	}
	return m
}

func (w *wireMeta) marks() *Marks { return MarksOf(w.Annotations, w.DeletionTimestamp) }

// shared returns a common copy of a string that many objects repeat.
func shared(s string) string { return unique.Make(s).Value() }
