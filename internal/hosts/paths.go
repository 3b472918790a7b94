package hosts

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unique"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
)

// maxPathBytes bounds what is kept of the paths of an object that no grant can bound. They only serve a warning.
const maxPathBytes = 512

// hostPath is a path on one host, or with no host on all of its object's.
type hostPath struct{ host, path string }

func (o *Object) setPaths(paths []hostPath) {
	var lines strings.Builder
	for _, p := range paths {
		if len(o.Hosts) == 1 && o.Hosts[0] == p.host {
			p.host = ""
		}
		line := p.host + " " + p.path + "\n"
		if lines.Len()+len(line) > maxPathBytes {
			break
		}
		lines.WriteString(line)
	}
	if lines.Len() > 0 {
		o.paths = unique.Make(lines.String())
	}
}

// pathsOn yields the paths that an object matches on one of its hosts.
func (o *Object) pathsOn(host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		plain := func(path string) string { return cmp.Or(strings.TrimSuffix(path, "/"), "/") }
		if o.route != nil && o.Kind.Describe().matchesPaths {
			for _, m := range o.route.Matches {
				if !yield(plain(m.Path)) {
					return
				}
			}
		}
		if o.paths == (unique.Handle[string]{}) {
			return
		}
		for line := range strings.Lines(o.paths.Value()) {
			on, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			if (on == "" || on == host) && !yield(plain(path)) {
				return
			}
		}
	}
}

// boundingPaths returns, sorted, the prefixes outside which an object serves nothing.
func (o *Object) boundingPaths() []string {
	if o.route == nil || !o.Kind.Describe().matchesPaths {
		return []string{domains.EveryPath}
	}
	var paths []string
	for _, m := range o.route.Matches {
		if m.PathType != index.PathExact && m.PathType != index.PathPrefix {
			return []string{domains.EveryPath}
		}
		paths = append(paths, m.Path)
	}
	return sortedSet(paths)
}

// SamePath returns a warning if another namespace has one of an object's paths on a host that they share, or "".
func (r Rules) SamePath(o *Object, keys []Key, stored Index) string {
	finder := r.rivalFinder(stored, o, keys)
	for _, key := range keys {
		if !r.shares(key.Host, o.Namespace) {
			continue
		}
		own := slices.Sorted(o.pathsOn(key.Host))
		var first *Object
		var firstPath string
		for _, other := range finder.Find(key.Host) {
			if other.Namespace == o.Namespace || first != nil && OldestFirst(first, other) < 0 {
				continue
			}
			for path := range other.pathsOn(key.Host) {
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
