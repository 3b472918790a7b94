package spec

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hostwarden/hostwarden/index"
)

func TestRulesFromARoute(t *testing.T) {
	for rules, want := range map[string]string{
		"":                                      "[{[] [] [] []}]",
		"{matches: [{path: {value: /cart/}}]}":  "[{[] [/cart /cart/*] [] []}]",
		"{matches: [{path: {value: /a}}]}, {}":  "[{[] [] [] []}]",
		"{matches: [{path: {value: '/{id}'}}]}": "[{[] [] [] []}]",
		"{matches: [{path: {type: Exact, value: /b}, queryParams: [{name: a, value: b}]}, {path: {value: /a}}]}":       "[{[] [/a /a/* /b] [] []}]",
		"{matches: [{method: PUT, path: {type: RegularExpression, value: /a.+}}, {method: GET, path: {type: Exact}}]}": "[{[GET] [/] [] []} {[PUT] [] [] []}]",
		"{matches: [{method: {service: a.B, method: C}}, {method: {service: a.D}}, {method: {method: E}}]}":            "[{[] [*/E /a.B/C /a.D /a.D/*] [] []}]",
		"{matches: [{method: {type: RegularExpression, service: a.+}}]}":                                               "[{[] [] [] []}]",
	} {
		if got := fmt.Sprint(ByMethod(parse[index.Route]("spec: {rules: [%s]}", rules).Matches)); got != want {
			t.Errorf("rules [%s] give %s, want %s", rules, got, want)
		}
	}
}

// TestIntersectPaths checks that an intersection misses no path of both, and has none outside its bound.
func TestIntersectPaths(t *testing.T) {
	patterns := []string{"*", "/a", "/a*", "/a/*", "/a/b", "/ab*", "*.png", "*/b", "/a/{*}", "/{*}/b", "/{**}/c.png", "/b/*"}
	random := rand.New(rand.NewPCG(1, 1))
	some := func() []string {
		return []string{patterns[random.IntN(len(patterns))], patterns[random.IntN(len(patterns))]}[:random.IntN(3)]
	}
	for range 2000 {
		a, bound := some(), some()
		both, nonEmpty := intersectPaths(a, bound)
		for _, path := range []string{"/", "/a", "/ab", "/a/", "/a/b", "/b/b", "/a/c.png", "/b/x/c.png", "/c.png"} {
			in := func(list []string) bool {
				return slices.ContainsFunc(orAny(list), func(pattern string) bool { return matchPath(pattern, path) })
			}
			if got := nonEmpty && in(both); in(a) && in(bound) && !got || got && !in(bound) {
				t.Fatalf("%q and %q give %q, which is wrong for %s", a, bound, both, path)
			}
		}
	}
}

// TestRequestsAlgebra holds Intersect and Minus to the requests that each set has.
func TestRequestsAlgebra(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	some := func(values ...string) []string {
		return []string{values[random.IntN(len(values))], values[random.IntN(len(values))]}[:random.IntN(3)]
	}
	for round := range 3000 {
		// With prefixes alone, nothing needs to be widened.
		patterns, exact := []string{"/a", "/a*", "/a/*", "/a/b", "/b/*", "*"}, round%2 == 0
		if !exact {
			patterns = append(patterns, "*.png", "/a/{*}", "/{*}/b")
		}
		set := func() Requests {
			return Requests{some("GET", "PUT", "*"), some(patterns...), some(patterns...), some("GET", "POST")}
		}
		a, b, c := set(), set(), set()
		both, overlap := a.Intersect(b)
		rest, _ := a.Minus([]Requests{b, c}, 100)
		for _, method := range []string{"GET", "PUT", "POST", "HEAD"} {
			for _, path := range []string{"/", "/a", "/ab", "/a/", "/a/b", "/b/b", "/a/c.png", "/c.png"} {
				has := func(r Requests) bool { return r.Has(method, path) }
				if got, want := overlap && has(both), has(a) && has(b); got != want && (want || exact || !has(b)) {
					t.Fatalf("%v and %v give %v, which is wrong for %s %s", a, b, both, method, path)
				}
				if got, want := slices.ContainsFunc(rest, has), has(a) && !has(b) && !has(c); got != want && (want || exact || !has(a)) {
					t.Fatalf("%v without %v and %v gives %v, which is wrong for %s %s", a, b, c, rest, method, path)
				}
			}
		}
	}
}
