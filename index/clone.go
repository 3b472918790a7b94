package index

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Clone is a repository as one kind of build fetches it. It ranks the Secrets that could open it.
type Clone struct {
	Repository Repository
	kind       BuildKind
	// shipwrightTakes is whether Shipwright's clone step takes any credential for the URI. It goes
	// by how the URI begins, letter for letter.
	shipwrightTakes bool
}

// NewClone parses the URI of a build.
func NewClone(kind BuildKind, uri string) (Clone, error) {
	repository, err := ParseRepository(uri)
	takes := strings.HasPrefix(uri, "https://") || strings.HasPrefix(uri, "ssh://") || strings.HasPrefix(uri, "git@")
	return Clone{repository, kind, takes}, err
}

// Objection says why no Secret of a type can serve the clone, and is empty if one can.
func (c Clone) Objection(secretType corev1.SecretType) string {
	switch ssh := c.Repository.scheme == "ssh"; {
	case !slices.Contains(SecretTypes(), secretType):
		return "its type is not kubernetes.io/basic-auth, kubernetes.io/ssh-auth or Opaque"
	case secretType == corev1.SecretTypeSSHAuth && !ssh:
		return fmt.Sprintf("type %s is only for SSH", secretType)
	case secretType == corev1.SecretTypeBasicAuth && ssh:
		return fmt.Sprintf("type %s is not for SSH", secretType)
	case c.kind != ShipwrightBuild:
		return ""
	case secretType == corev1.SecretTypeOpaque:
		return "type Opaque may hold only a CA, which fails Shipwright's clone step"
	case !c.shipwrightTakes:
		return "Shipwright's clone step takes a credential only for a URL that begins with https://, ssh:// or git@"
	}
	return ""
}

// Types returns the types of Secret that can serve the clone.
func (c Clone) Types() []corev1.SecretType {
	return slices.DeleteFunc(SecretTypes(), func(t corev1.SecretType) bool { return c.Objection(t) != "" })
}

// Match is a Secret with the longest of its patterns that matches a repository.
type Match struct {
	Secret  *Secret
	Pattern Pattern
}

// Ties reports whether only their names decide between two matches.
func (m Match) Ties(other Match) bool { return longerFirst(m.Pattern, other.Pattern) == 0 }

// Rank returns the Secrets that can serve the clone, the best first: by the length of the pattern,
// then by name. A Secret that is given twice is ranked once.
func (c Clone) Rank(secrets []*Secret) []Match {
	var matches []Match
	types := c.Types()
	for _, s := range secrets {
		if !slices.Contains(types, s.Type) {
			continue
		}
		if i := slices.IndexFunc(s.Patterns, func(p Pattern) bool { return p.Mismatch(c.Repository) == "" }); i >= 0 {
			matches = append(matches, Match{s, s.Patterns[i]})
		}
	}
	slices.SortFunc(matches, func(a, b Match) int {
		return cmp.Or(longerFirst(a.Pattern, b.Pattern), cmp.Compare(a.Secret.Name, b.Secret.Name))
	})
	return slices.CompactFunc(matches, func(a, b Match) bool { return a.Secret.Name == b.Secret.Name })
}
