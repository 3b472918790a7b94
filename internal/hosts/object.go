package hosts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unique"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/index"
)

// Object is an object of any Kind, as far as it concerns hosts.
type Object struct {
	index.Meta
	Kind Kind
	// Hosts are those that the object names: lower-cased, sorted and distinct, unless it is packed. Rules.Keys has all
	// that it holds.
	Hosts []string
	// Class counts for a kind that is InClass, and is empty if unset.
	Class string
	// Parents are sorted and distinct.
	Parents []Parent
	// Handover is the "namespace/name" that index.HandoverAnnotation names.
	Handover string
	// Terminating says that the object is only waiting to be deleted.
	Terminating bool

	// solvesOrRedirects says that all the object does is to answer ACME challenges, or to redirect to the same host.
	solvesOrRedirects bool
	// reach is what the object takes of its hosts beside its paths.
	reach reach
	// paths has a line for each hostPath. Most objects share theirs with many others.
	paths unique.Handle[string]
	// route is set for a route of the Gateway API.
	route  *index.Route
	rarely *rare
}

// rare is what few objects have, and the others should not pay for.
type rare struct {
	// dnsNames is what external-dns's annotations list.
	dnsNames string
	// unbounded says why the object may serve hosts that it does not name.
	unbounded string
	// certified are, sorted, the wildcards that an Ingress names only for a certificate. Those that are not among its
	// Hosts are borrowed: they count only while another namespace serves them.
	certified []string
	// wildcards are those of a VirtualService, its catch-all too, and references the gateways that narrow them.
	wildcards  []string
	references []reference
	listeners  *index.Gateway
	warnings   []string
	packed     packedHosts
}

func (o *Object) rare() rare {
	if o == nil || o.rarely == nil {
		return rare{}
	}
	return *o.rarely
}

func (o *Object) edit() *rare {
	if o.rarely == nil {
		o.rarely = &rare{}
	}
	return o.rarely
}

// String returns "Kind namespace/name".
func (o *Object) String() string { return string(o.Kind) + " " + o.ID() }

// SameName reports whether both have one kind, namespace and name, whatever their UIDs.
func (o *Object) SameName(other *Object) bool {
	return o.Kind == other.Kind && o.Meta.SameName(&other.Meta)
}

// HasHost reports whether the object names a lower-cased host.
func (o *Object) HasHost(host string) bool {
	return contains(o.Hosts, host) || o.rarely != nil && o.rarely.packed.has(host)
}

// Warnings says what Contour ignores of an HTTPProxy.
func (o *Object) Warnings() []string { return o.rare().warnings }

func (o *Object) warn(format string, args ...any) {
	o.edit().warnings = append(o.rare().warnings, fmt.Sprintf(format, args...))
}

// Listeners returns those of an object whose kind Listens. Any other has none, and nor has nil.
func (o *Object) Listeners() *index.Gateway { return o.rare().listeners }

// OldestFirst is the order in which holders are named.
func OldestFirst(a, b *Object) int { return cmp.Or(a.CompareAge(&b.Meta), cmp.Compare(a.Kind, b.Kind)) }

func (o *Object) mark(marks *index.Marks) {
	if marks == nil {
		return
	}
	o.Handover, o.Terminating = index.HandoverTarget(o.Namespace, marks.Handover), marks.Terminating
	if marks.DNSNames != "" {
		o.edit().dnsNames = marks.DNSNames
	}
}

// Parent is what an object attaches to, as "Kind namespace/name". The ledger stores it in that form.
type Parent string

const (
	// classParent is the kind of a Parent that stands for a further class.
	classParent = "IngressClass"
	// wildcardParent is that of one which stands for a borrowed wildcard, and is only an index value.
	wildcardParent = "Wildcard"
)

func newParent(kind, namespace, name string) Parent {
	return Parent(kind + " " + index.Clip(namespace) + "/" + index.Clip(name))
}

// Split returns the parts.
func (p Parent) Split() (kind, namespace, name string) {
	head, name, _ := strings.Cut(string(p), "/")
	space := strings.LastIndexByte(head, ' ')
	return head[:max(space, 0)], head[space+1:], name
}

// Class returns the class that a parent stands for, if it stands for one.
func (p Parent) Class() (class string, isClass bool) {
	return strings.CutPrefix(string(p), classParent+" /")
}

func newObject(meta *index.WireMeta, kind Kind, names []string) *Object {
	hosts := hostSet(names)
	o := &Object{Meta: meta.Slim(hosts...), Kind: kind, Hosts: hosts}
	o.mark(meta.Marks())
	return o
}

// hostSet makes Object.Hosts of some names, which it changes.
func hostSet(names []string) []string {
	for i := range names {
		names[i] = strings.ToLower(names[i])
	}
	return sortedSet(names)
}

// sortedSet leaves out the empty string, and keeps no spare capacity.
func sortedSet[S ~string](values []S) []S {
	slices.Sort(values)
	return append([]S(nil), slices.DeleteFunc(slices.Compact(values), func(s S) bool { return s == "" })...)
}

func contains[S ~string](sorted []S, value S) bool {
	_, found := slices.BinarySearch(sorted, value)
	return found
}

// splitNames reads an annotation that lists hosts. hasOther says that something in it is no host name.
func splitNames(list string) (names []string, hasOther bool) {
	for name := range strings.FieldsFuncSeq(strings.ToLower(list), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		name = strings.TrimSuffix(name, ".")
		// An underscore is no part of a host name, but DNS records and nginx's servers may have one.
		plain := strings.ReplaceAll(strings.TrimPrefix(name, "*."), "_", "x")
		if validation.IsDNS1123Subdomain(plain) == nil {
			names = append(names, name)
		} else {
			hasOther = true
		}
	}
	return sortedSet(names), hasOther
}
