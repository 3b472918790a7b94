// Package sources owns the kinds of object that fetch from a repository: where each keeps its URL and its
// Secret, which Secrets it can use, and what a write means for a Secret that hostwarden chose.
//
// To add a kind, write a kind_*.go file, name it in Kinds, and run make manifests.
package sources

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a kind of object that fetches from a repository.
type Kind struct {
	Name     string
	Resource schema.GroupVersionResource
	// title names the kind for people, if its Name says too little.
	title string
	// URLField and SecretField are paths from the top of the object. Reference says that the latter holds {name: ...}.
	URLField, SecretField []string
	Reference             bool
	// Exposures are the ways in which a credential could get past the URL's server, and Deciding the fields that
	// only decide whether one is of use. Source.Exempt follows from these and the URL alone.
	Exposures []Exposure
	Deciding  [][]string
	// source reads the kind's own fields from an object.
	source func(object []byte) (Source, error)
	// types are those of the Secrets that it can use for some URL.
	types []corev1.SecretType
	// urlFault says why the kind's controller refuses a URL, and what to write.
	urlFault func(c Clone) string
	// objection, if set, says why one of its types does not suit a URL.
	objection func(c Clone, secretType corev1.SecretType) string
}

// Exposure applies to an object that sets all of its Fields, and whose URL has its prefix. The chart reads it too.
type Exposure struct {
	Fields    [][]string
	URLPrefix string
	reason    string
}

// Title names the kind for people.
func (k Kind) Title() string { return cmp.Or(k.title, k.Name) }

// Source is what an object fetches, and with which Secret.
type Source struct {
	// URI is empty without a git source.
	URI string
	// Secret is nil if the object makes no choice.
	Secret *string
	// Exempt says why no Secret is chosen for it, whatever its URI.
	Exempt string
}

// nameOf returns nil if there is no reference.
func nameOf(ref *corev1.LocalObjectReference) *string {
	if ref == nil {
		return nil
	}
	return &ref.Name
}

// Kinds returns every kind.
func Kinds() []Kind {
	return []Kind{buildConfig(), build(), buildRun(), gitRepository(), helmRepository(), ociRepository()}
}

// KindNamed returns a kind, and whether there is one of that name.
func KindNamed(name string) (Kind, bool) {
	for _, k := range Kinds() {
		if k.Name == name {
			return k, true
		}
	}
	return Kind{}, false
}

// Scope is what the job acts on.
type Scope struct {
	Kinds []Kind
	// Namespaces is sorted, and empty for all.
	Namespaces []string
}

// HasKind reports whether the job acts on a kind.
func (s Scope) HasKind(name string) bool {
	return slices.ContainsFunc(s.Kinds, func(k Kind) bool { return k.Name == name })
}

// Objection says why none of the kinds can use a Secret of a type, and is empty if one can.
func (s Scope) Objection(secretType corev1.SecretType) string {
	var types []corev1.SecretType
	for _, k := range s.Kinds {
		for _, t := range k.types {
			if !slices.Contains(types, t) {
				types = append(types, t)
			}
		}
	}
	return notAmong(types, secretType)
}

// HasNamespace reports whether the job acts in a namespace.
func (s Scope) HasNamespace(namespace string) bool {
	return len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, namespace)
}

// NamespacesToList returns the namespaces to list one by one, of which "" stands for all.
func (s Scope) NamespacesToList() []string {
	if len(s.Namespaces) == 0 {
		return []string{""}
	}
	return s.Namespaces
}
