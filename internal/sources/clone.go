package sources

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hostwarden/hostwarden/index"
)

// OtherType stands for any type but index.SecretTypes. A Secret's metadata does not say which.
const OtherType corev1.SecretType = "other"

// AllTypes returns index.SecretTypes and OtherType, which between them cover every Secret.
func AllTypes() []corev1.SecretType { return append(index.SecretTypes(), OtherType) }

// Clone is a repository as one kind fetches from it. It ranks the Secrets that could open it.
type Clone struct {
	Repository index.Repository
	kind       Kind
	uri        string
}

// Clone parses the URI of an object of the kind.
func (k Kind) Clone(uri string) (Clone, error) {
	repository, err := index.ParseRepository(uri)
	return Clone{repository, k, uri}, err
}

// beginsWith goes letter for letter, as the controllers do.
func (c Clone) beginsWith(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(c.uri, prefix) })
}

// Fault says why the kind cannot fetch from the URI with any Secret, and is empty if it can.
func (c Clone) Fault() string { return c.kind.urlFault(c) }

// Objection says why no Secret of a type can serve the clone, and is empty if one can.
func (c Clone) Objection(secretType corev1.SecretType) string {
	if objection := cmp.Or(c.Fault(), notAmong(c.kind.types, secretType)); objection != "" {
		return objection
	}
	switch scheme := c.Repository.Scheme(); {
	case secretType == corev1.SecretTypeSSHAuth && scheme != "ssh":
		return fmt.Sprintf("type %s is only for SSH", secretType)
	case secretType == corev1.SecretTypeBasicAuth && scheme == "ssh":
		return fmt.Sprintf("type %s is not for SSH", secretType)
	case secretType == corev1.SecretTypeDockerConfigJson && scheme != "oci":
		return fmt.Sprintf("type %s is only for oci://", secretType)
	case c.kind.objection != nil:
		return c.kind.objection(c, secretType)
	}
	return ""
}

// notAmong words the objection to a type that is not one of some, and is empty if it is.
func notAmong(types []corev1.SecretType, secretType corev1.SecretType) string {
	if slices.Contains(types, secretType) {
		return ""
	}
	text := "its type is not " + string(types[0])
	for i, t := range types[1:] {
		if i == len(types)-2 {
			text += " or " + string(t)
		} else {
			text += ", " + string(t)
		}
	}
	return text
}

// Match is a Secret with the longest of its patterns that matches a repository.
type Match struct {
	Secret  *index.Secret
	Pattern index.Pattern
}

// MatchOf returns a Secret's match, whatever its type.
func MatchOf(secret *index.Secret, repository index.Repository) (Match, bool) {
	for _, pattern := range secret.Patterns {
		if pattern.Mismatch(repository) == "" {
			return Match{secret, pattern}, true
		}
	}
	return Match{}, false
}

func (m Match) length() int { return len(m.Pattern.String()) }

// Ties reports whether only their names decide between two matches.
func (m Match) Ties(other Match) bool { return m.length() == other.length() }

// Rank returns the Secrets that can serve the clone, the best first: by the length of the pattern,
// then by name. A Secret that is given twice is ranked once.
func (c Clone) Rank(secrets []*index.Secret) []Match { return c.matches(secrets, true) }

// Unsuitable returns the Secrets that match but for their type, in the order of Rank.
func (c Clone) Unsuitable(secrets []*index.Secret) []Match { return c.matches(secrets, false) }

func (c Clone) matches(secrets []*index.Secret, suitable bool) []Match {
	var matches []Match
	for _, secret := range secrets {
		if match, ok := MatchOf(secret, c.Repository); ok && (c.Objection(secret.Type) == "") == suitable {
			matches = append(matches, match)
		}
	}
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Or(b.length()-a.length(), cmp.Compare(a.Secret.Name, b.Secret.Name)) })
	return slices.CompactFunc(matches, func(a, b Match) bool { return a.Secret.Name == b.Secret.Name })
}

// WhyNot words the objection to an unsuitable match.
func (c Clone) WhyNot(match Match) string {
	return fmt.Sprintf("%s matches, but %s", match.Pattern, c.Objection(match.Secret.Type))
}

// maxKeys bounds the index entries of one Secret, each of which costs several times its pattern.
const maxKeys = 8

// IndexKeys is index.SecretKeys with a bound. A Secret that has more keys is indexed by its hosts alone,
// or failing that as if it matched everything in its namespace.
func IndexKeys(secret *index.Secret) []string {
	keys := slices.Compact(slices.Sorted(slices.Values(index.SecretKeys(secret))))
	if len(keys) <= maxKeys {
		return keys
	}
	prefix := secret.Namespace + "/"
	for i, key := range keys {
		host, _, _ := strings.Cut(key[len(prefix):], "/")
		keys[i] = prefix + host + "/"
	}
	keys = slices.Compact(keys)
	if len(keys) <= maxKeys {
		return keys
	}
	return []string{prefix + "*/"}
}
