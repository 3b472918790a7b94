package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Routes and rules cut the paths of a host into regions, within each of which all requests fare alike.
// So to try one path from each region is to try them all.

// fresh is a segment, or the end of one, that no pattern is likely to name.
const fresh = "~"

// deep is longer than any template is likely to be.
var deep = strings.Repeat("/"+fresh, 12)

// maxSamples bounds the paths that are tried on one host.
const maxSamples = 20_000

// samples returns paths, the shortest first, for patterns in Istio's forms. With complete false there were too many.
func samples(patterns sets.Set[string]) (paths []string, complete bool) {
	all := sets.New("/", "/"+fresh, deep)
	var templates, suffixes []string
	for _, pattern := range sets.List(patterns) {
		switch prefix, isPrefix := strings.CutSuffix(pattern, "*"); {
		case strings.Contains(pattern, "{"):
			templates = append(templates, pattern)
		case pattern == "*":
		case strings.HasPrefix(pattern, "*"):
			suffixes = append(suffixes, pattern[1:])
		case isPrefix:
			all.Insert(prefix, prefix+fresh, prefix+fresh+deep)
		default:
			all.Insert(pattern)
		}
	}
	// The second round finds where two templates meet.
	for _, template := range slices.Repeat(templates, 2) {
		for _, path := range all.UnsortedList() {
			all.Insert(fill(template, path))
		}
		if len(all) > maxSamples {
			break
		}
	}
	complete = len(all)*(1+len(suffixes)) <= maxSamples
	for _, path := range all.UnsortedList() {
		for i := 0; complete && i < len(suffixes); i++ {
			all.Insert(path + suffixes[i])
		}
	}
	// A path that a person wrote makes a better example than one that we made up.
	return slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(strings.Count(a, fresh)-strings.Count(b, fresh), len(a)-len(b), strings.Compare(a, b))
	}), complete
}

// fill returns the path of a template that is most like another path.
func fill(template, like string) string {
	segments, others := strings.Split(template, "/"), strings.Split(like, "/")
	for i, segment := range segments {
		switch {
		case segment != "{*}" && segment != "{**}":
		case i >= len(others) || others[i] == "":
			segments[i] = fresh
		case segment == "{*}":
			segments[i] = others[i]
		default:
			segments[i] = strings.Join(others[i:], "/")
		}
	}
	return strings.Join(segments, "/")
}
