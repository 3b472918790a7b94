package spec

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

const (
	// anyValue is Istio's pattern for any method or path.
	anyValue = "*"
	// The operators of a path template.
	oneSegment   = "{*}"
	manySegments = "{**}"
	maxTemplate  = 256

	unreserved     = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
	pathCharacters = unreserved + "!$&'()*+,;=:@%"
)

// matchPaths returns patterns that together match at least the paths of a route's match.
func matchPaths(m index.RouteMatch) []string {
	literal := strings.HasPrefix(m.Path, "/") && !strings.ContainsAny(m.Path, "{}")
	prefix := strings.TrimRight(m.Path, "/")
	switch {
	case literal && m.PathType == index.PathExact:
		return []string{m.Path}
	case literal && m.PathType == index.PathPrefix && prefix != "":
		return []string{prefix, prefix + "/*"}
	}
	// This is how a GRPCRoute matches one method of any service.
	method, anyService := strings.CutPrefix(m.Path, "/[^/]+/")
	if anyService && m.PathType != index.PathExact && regexp.QuoteMeta(method) == method {
		return []string{"*/" + method}
	}
	return []string{anyValue}
}

// istioPaths returns a rule's patterns as Istio gets them. An operator matches only a fixed set of
// characters, so a literal before {**} becomes a prefix.
func istioPaths(patterns []string) []string {
	var generated []string
	for _, pattern := range patterns {
		if head, ok := strings.CutSuffix(pattern, manySegments); ok && !IsTemplate(head) {
			pattern = head + "*"
		}
		generated = append(generated, pattern)
	}
	return generated
}

// literalHead returns what every path that a pattern matches begins with.
func literalHead(pattern string) string {
	if strings.HasPrefix(pattern, "*") {
		return ""
	}
	if IsTemplate(pattern) {
		head, _, _ := strings.Cut(pattern, "{")
		return head
	}
	return strings.TrimSuffix(pattern, "*")
}

// within reports whether wide is sure to match every path that narrow does.
func within(narrow, wide string) bool {
	switch {
	case narrow == wide || wide == anyValue || wide == "/*":
		return true
	case literalHead(narrow) == narrow:
		return matchPath(wide, narrow)
	}
	return wide == literalHead(wide)+"*" && strings.HasPrefix(literalHead(narrow), literalHead(wide))
}

func withinAny(narrow string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(wide string) bool { return within(narrow, wide) })
}

// intersectPaths returns patterns for at least the paths that both lists match, and for none that
// bound does not. An empty list is every path.
func intersectPaths(patterns, bound []string) (both []string, some bool) {
	for _, b := range orAny(bound) {
		for _, p := range orAny(patterns) {
			head, boundHead := literalHead(p), literalHead(b)
			bothOpen := head != p && boundHead != b
			switch {
			case within(p, b):
				both = append(both, p)
			case within(b, p), bothOpen && (strings.HasPrefix(head, boundHead) || strings.HasPrefix(boundHead, head)):
				both = append(both, b)
			}
		}
	}
	if slices.Contains(both, anyValue) {
		return nil, true
	}
	return lists.Set(both), len(both) > 0
}

func orAny(patterns []string) []string {
	if len(patterns) == 0 {
		return []string{anyValue}
	}
	return patterns
}

// IsTemplate reports whether a path pattern has an operator.
func IsTemplate(pattern string) bool {
	return strings.IndexByte(pattern, '{') >= 0 && (strings.Contains(pattern, oneSegment) || strings.Contains(pattern, manySegments))
}

// checkPath says why Istio would not match a pattern as it is written.
func checkPath(pattern string) error {
	var literal string
	var open bool
	switch {
	case pattern == anyValue:
		return nil
	case IsTemplate(pattern):
		return checkTemplate(pattern)
	case strings.HasPrefix(pattern, "*"):
		literal = "/x" + pattern[1:]
	case strings.HasSuffix(pattern, "/.*"):
		return errors.New("looks like a regular expression, which Istio does not read; end a prefix with * alone")
	default:
		literal, open = strings.CutSuffix(pattern, "*")
	}
	if open {
		literal += "x" // the last segment goes on, so it is no dot segment
	}
	if strings.Contains(literal, "*") {
		return errors.New("has a * that Istio would take literally; put one * at the start or the end, or {*} for a whole segment")
	}
	return checkLiteralPath(literal)
}

func checkTemplate(pattern string) error {
	switch {
	case len(pattern) > maxTemplate:
		return fmt.Errorf("is a template of more than %d characters, for which Envoy would refuse the whole listener; "+
			"shorten it, or use a prefix", maxTemplate)
	case strings.Contains(pattern, "//"):
		return errors.New("is a template with an empty segment, which Istio refuses; remove one of the slashes")
	}
	segments := strings.Split(pattern, "/")
	closed := false
	for i, segment := range segments {
		switch {
		case i > 0 && (segment == oneSegment || segment == manySegments):
			if closed {
				return errors.New("has an operator after {**}, which must be the last")
			}
			closed, segments[i] = segment == manySegments, "x"
		case i > 0 && strings.Contains(segment, "*"):
			return errors.New("mixes * with a template; use only {*} and {**}, each as a whole segment")
		}
	}
	return checkLiteralPath(strings.Join(segments, "/"))
}

func checkLiteralPath(path string) error {
	if !strings.HasPrefix(path, "/") {
		return errors.New("does not start with /, as every request's path does")
	}
	for i, r := range path {
		switch {
		case r == '?' || r == '#':
			return fmt.Errorf("has a %c, but Istio matches the path alone; remove it and what follows", r)
		case r == '{' || r == '}':
			return errors.New("has braces that Istio does not read; write {*} for one segment, or {**} for several")
		case r != '/' && !strings.ContainsRune(pathCharacters, r):
			return fmt.Errorf("has %q, which a request's path cannot; percent-encode it, and use no regular expression", r)
		case r == '%':
			code, err := strconv.ParseUint(path[i+1:min(i+3, len(path))], 16, 8)
			if err != nil || i+3 > len(path) {
				return errors.New("has a % without two hexadecimal digits; write %25")
			}
			if strings.ContainsRune(unreserved, rune(code)) {
				return fmt.Errorf("has %s, which Istio decodes before it matches; write %c", path[i:i+3], rune(code))
			}
		}
	}
	if segments := strings.Split(path, "/"); slices.Contains(segments, ".") || slices.Contains(segments, "..") {
		return errors.New("has a . or .. segment, which Istio resolves before it matches; write the resolved path")
	}
	return nil
}

// MatchValue is Istio's match of a host, a method or a plain path.
func MatchValue(pattern, value string) bool {
	if suffix, ok := strings.CutPrefix(pattern, "*"); ok {
		return strings.HasSuffix(value, suffix)
	}
	if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
		return strings.HasPrefix(value, prefix)
	}
	return pattern == value
}

// matchPath is Istio's match of a path that is already normalised.
func matchPath(pattern, path string) bool {
	if !IsTemplate(pattern) {
		return MatchValue(pattern, path)
	}
	head, tail, many := strings.Cut(pattern, manySegments)
	if strings.ContainsFunc(path, func(r rune) bool { return r == '*' || r != '/' && !strings.ContainsRune(pathCharacters, r) }) {
		return false // no operator matches these
	}
	want, got := strings.Split(head, "/"), strings.Split(path, "/")
	if many {
		want = want[:len(want)-1]
		if len(got) <= len(want) || !strings.HasSuffix(strings.Join(got[len(want):], "/"), tail) {
			return false
		}
		got = got[:len(want)]
	}
	return slices.EqualFunc(want, got, func(w, g string) bool { return w == g || w == oneSegment && g != "" })
}
