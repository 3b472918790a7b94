// Package domains owns DomainGrants: what is kept of one, and which namespace may use which host.
package domains

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/index"
)

// Kind is the kind of a grant.
const Kind = "DomainGrant"

// Resource returns the API of DomainGrants.
func Resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "hostwarden.io", Version: "v1alpha1", Resource: "domaingrants"}
}

// Grant is what hostwarden keeps of a DomainGrant.
type Grant struct {
	index.Meta
	// Domain is empty if it cannot be read. The grant then lies over every host.
	Domain string
	// Namespaces is sorted, and Selector nil if there is none.
	Namespaces   []string
	Selector     labels.Selector
	PerNamespace bool
	Shared       bool
	// Exact says that the grant is for the name alone, and for nothing below it.
	Exact bool
	// Paths are prefixes, without a last slash unless they are "/". With none, the grant is for "/".
	Paths []string
	// Problem says why the grant cannot be understood. It then closes its domain, and gives it to nobody.
	Problem string
}

type wireSpec struct {
	Domain            string                `json:"domain"`
	Namespaces        []string              `json:"namespaces"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
	PerNamespace      bool                  `json:"perNamespace"`
	Shared            bool                  `json:"shared"`
	Exact             bool                  `json:"exact"`
	Paths             []string              `json:"paths"`
}

// Fill implements index.Slim. It fails only for an object without a name.
func (g *Grant) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     wireSpec          `json:"spec"`
	}
	err := decode(&wire)
	meta, spec := &wire.Metadata, wire.Spec
	if err != nil && meta.Name == "" {
		return err
	}
	*g = Grant{
		Meta:       index.Meta{Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion},
		Namespaces: slices.Sorted(slices.Values(spec.Namespaces)), PerNamespace: spec.PerNamespace, Shared: spec.Shared,
	}
	for _, path := range spec.Paths {
		g.Paths = append(g.Paths, cmp.Or(strings.TrimSuffix(path, "/"), "/"))
	}
	if !meta.CreationTimestamp.IsZero() {
		g.Created = meta.CreationTimestamp.Unix()
	}
	if domain := normalize(spec.Domain); validation.IsDNS1123Subdomain(domain) == nil {
		g.Domain, g.Exact = domain, spec.Exact
	}
	if err != nil {
		err = errors.New("a field has a value of the wrong type")
	} else {
		err = spec.validate()
	}
	if err == nil {
		g.Selector, err = spec.selector()
	}
	if err != nil {
		g.Problem = err.Error()
	}
	return nil
}

// pathPrefix has no empty segment and none of dots alone, since a proxy may normalize those away.
var pathPrefix = regexp.MustCompile(`^/([.]*[-A-Za-z0-9_~:@+=,][-A-Za-z0-9_~:@+=,.]*(/|$))*$`)

// IsPathPrefix reports whether a grant may have a path.
func IsPathPrefix(path string) bool { return pathPrefix.MatchString(path) }

// validate repeats the CRD's rules, for a file that no API server has seen.
func (s wireSpec) validate() error {
	switch {
	case validation.IsDNS1123Subdomain(s.Domain) != nil:
		return errors.New("spec.domain must be a lower-case DNS name such as shop.example.com, with no wildcard")
	case s.Namespaces == nil && s.NamespaceSelector == nil && !s.PerNamespace:
		return errors.New("spec must have namespaces, namespaceSelector or perNamespace")
	case s.PerNamespace && s.Shared:
		return errors.New("spec.perNamespace gives each host to one namespace, so spec.shared cannot be set with it")
	case s.PerNamespace && s.Paths != nil:
		return errors.New("spec.perNamespace gives each host to one namespace, so spec.paths cannot be set with it")
	case s.PerNamespace && s.Exact:
		return errors.New("spec.perNamespace gives names below the domain, so spec.exact cannot be set with it")
	case s.Paths != nil && len(s.Paths) == 0:
		return errors.New("spec.paths is empty; name a path, or leave the field out to grant whole hosts")
	}
	for i, path := range s.Paths {
		if !IsPathPrefix(path) {
			return fmt.Errorf("spec.paths[%d] must be a prefix of whole segments such as /v1/orders, with no wildcard", i)
		}
	}
	for i, name := range s.Namespaces {
		if validation.IsDNS1123Label(name) != nil {
			return fmt.Errorf("spec.namespaces[%d] is not the name of a namespace", i)
		}
	}
	return nil
}

func (s wireSpec) selector() (labels.Selector, error) {
	switch {
	case s.NamespaceSelector != nil:
		selector, err := metav1.LabelSelectorAsSelector(s.NamespaceSelector)
		if err != nil {
			return nil, fmt.Errorf("spec.namespaceSelector: %w", err)
		}
		return selector, nil
	case s.Namespaces == nil:
		return labels.Everything(), nil // perNamespace alone is for every namespace
	}
	return nil, nil
}

// gives reports whether the grant gives a namespace a name that lies under its domain.
func (g *Grant) gives(name string, ns *index.Namespace) bool {
	return g.includes(ns) && (!g.PerNamespace || within(name, ns.Name+"."+g.Domain))
}

func (g *Grant) includes(ns *index.Namespace) bool {
	_, listed := slices.BinarySearch(g.Namespaces, ns.Name)
	selected := g.Selector != nil && g.Selector.Matches(ns.Labels)
	return g.Problem == "" && (listed || selected)
}

// normalize returns the name at or below which all that a host stands for lies: "" for any host.
func normalize(host string) string {
	if index.IsWildcard(host) {
		_, host, _ = strings.Cut(host, ".") // Istio's wildcard may be a part of a label
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	// No domain is longer, so more would only cost lookups.
	return host[max(len(host)-validation.DNS1123SubdomainMaxLength-1, 0):]
}

func within(name, domain string) bool {
	return name == domain || strings.HasSuffix(name, "."+domain)
}
