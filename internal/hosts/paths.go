package hosts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// reach is what an object takes of a host that is split by path.
type reach uint8

const (
	// wholeHost is for what no path bounds, such as a pattern or a TLS passthrough.
	wholeHost reach = iota
	// hostSettings is for what holds for every path, such as a certificate. That is up to whoever has "/".
	hostSettings
	ownPaths
)

// With one of these, external-dns points the records of an object's hosts wherever the object says.
var dnsTargetAnnotations = []string{"external-dns.kubernetes.io/target", "external-dns.alpha.kubernetes.io/target"}

func hasAny(annotations map[string]string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return annotations[name] != "" })
}

// requirePlain takes a path for a pattern if it has any character that a controller could read as one.
func (o *Object) requirePlain(path string) {
	if !domains.IsPathPrefix(path) || strings.Contains(path, "+") {
		o.reach = wholeHost
	}
}

// hostPath is a path as a domains.Use has it, on one host, or with no host on all of its object's.
type hostPath struct{ host, path string }

func (o *Object) setPaths(paths []hostPath) {
	if len(paths) > 0 && paths[0].host == "" && len(paths)*len(o.Hosts) > Budget {
		o.reach = wholeHost // to judge each path on each host would take too long
	}
	var lines strings.Builder
	for _, p := range paths {
		if len(o.Hosts) == 1 && o.Hosts[0] == p.host {
			p.host = ""
		}
		lines.WriteString(p.host + " " + p.path + "\n")
	}
	if lines.Len() > 0 {
		o.paths = unique.Make(lines.String())
	}
}

// ForCache returns what a replica keeps of a stored object, whose paths only serve a warning. It may change the object.
func (r Rules) ForCache(o *Object) *Object {
	const maxPathBytes = 512
	if !r.Enforces(o.Kind) && r.InheritsFrom(o) == nil && !slices.ContainsFunc(o.Hosts, index.IsWildcard) {
		return &Object{Meta: o.Meta, Kind: o.Kind}
	}
	if o.paths != (unique.Handle[string]{}) && len(o.paths.Value()) > maxPathBytes && o.wildcards() == nil {
		head := o.paths.Value()[:maxPathBytes]
		o.paths = unique.Make(head[:strings.LastIndexByte(head, '\n')+1])
	}
	o.pack()
	return o
}

// pathsByHost has the paths that an object matches on each host, and under "" those that it matches on all.
type pathsByHost map[string][]string

func (o *Object) pathsByHost() pathsByHost {
	paths := pathsByHost{}
	if o.route != nil {
		paths[""] = lists.Map(o.route.Matches, func(m index.RouteMatch) string { return m.Path })
	}
	if o.paths != (unique.Handle[string]{}) {
		for line := range strings.Lines(o.paths.Value()) {
			host, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			paths[host] = append(paths[host], path)
		}
	}
	for host := range paths {
		paths[host] = sortedSet(paths[host])
	}
	return paths
}

// on returns those on one host, sorted. The result must not be changed.
func (p pathsByHost) on(host string) []string {
	if own := p[host]; own != nil {
		return own
	}
	return p[""]
}

// plainPath drops what two paths can differ in and still compete for the same requests.
func plainPath(path string) string {
	return cmp.Or(strings.TrimRight(path, "/"+domains.EveryPath), "/")
}

// SamePath returns a warning if another namespace has one of an object's paths on a host that they share, or "".
func (r Rules) SamePath(o *Object, keys []Key, stored Index) string {
	finder, paths := r.rivalFinder(stored, o, keys), sync.OnceValue(o.pathsByHost)
	for _, key := range keys {
		if !r.shares(key.Host, o.Namespace) {
			continue
		}
		own := sortedSet(lists.Map(paths().on(key.Host), plainPath))
		var first *Object
		var firstPath string
		for _, other := range finder.Find(key.Host) {
			if other.Namespace == o.Namespace || first != nil && OldestFirst(first, other) < 0 {
				continue
			}
			for _, path := range lists.Map(other.pathsByHost().on(key.Host), plainPath) {
				if contains(own, path) && r.Has(other, key) {
					first, firstPath = other, path
					break
				}
			}
		}
		if first != nil {
			return fmt.Sprintf("path %q of %s is also matched by %s, and a request goes to only one of them; "+
				"choose another path, or ask for DomainGrants with paths", firstPath, key, first)
		}
	}
	return ""
}
