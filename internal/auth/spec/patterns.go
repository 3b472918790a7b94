package spec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/internal/lists"
)

// Authorino's CRD has no schema below all and any. Authorino takes a pattern that it cannot make sense of
// for true, and stops loading every team's AuthConfigs at a value of the wrong type.

// pattern is an item of a list of conditions.
type pattern struct {
	Selector   string    `json:"selector"`
	Operator   string    `json:"operator"`
	Value      string    `json:"value"`
	Predicate  string    `json:"predicate"`
	PatternRef string    `json:"patternRef"`
	All        []pattern `json:"all"`
	Any        []pattern `json:"any"`
}

// conditions is a list of patterns, and where it is in a scheme.
type conditions struct {
	field string
	list  json.RawMessage
}

// conditionsIn returns the "when" of each entry in some sections.
func conditionsIn(top Fields, sections ...string) (all []conditions) {
	for _, section := range sections {
		entries := top
		for name := range strings.SplitSeq(section, ".") {
			entries = FieldsOf(entries[name])
		}
		for _, name := range entries.Names() {
			all = append(all, conditions{fmt.Sprintf("%s[%q].when", section, name), FieldsOf(entries[name])["when"]})
		}
	}
	return all
}

// sideConditions returns those that do not decide whether a request passes.
func sideConditions(top Fields) []conditions {
	return conditionsIn(top, "metadata", "callbacks", "response.success.headers", "response.success.dynamicMetadata")
}

// checkDecisions checks the patterns that decide whether a request passes.
func checkDecisions(top Fields) *Problem {
	named := FieldsOf(top["patterns"])
	if named[""] != nil {
		return Invalid(`spec.authScheme.patterns[""]: Authorino would put it in place of every pattern that has no patternRef; give it a name`)
	}
	for _, name := range named.Names() {
		for i, item := range ItemsOf(named[name]) {
			field := fmt.Sprintf("patterns[%q][%d]", name, i)
			if FieldsOf(item)["selector"] == nil {
				return Invalid("spec.authScheme.%s: Authorino reads only selector, operator and value in a named pattern; write those", field)
			}
			if problem := checkPattern(field, item, nil, false); problem != nil {
				return problem
			}
		}
	}
	all, rules := []conditions{{"when", top["when"]}}, FieldsOf(top["authorization"])
	for _, name := range rules.Names() {
		field := fmt.Sprintf("authorization[%q].patternMatching.patterns", name)
		all = append(all, conditions{field, FieldsOf(FieldsOf(rules[name])["patternMatching"])["patterns"]})
	}
	return checkConditions(append(all, conditionsIn(top, "authentication", "authorization")...), named, false)
}

func checkConditions(all []conditions, named Fields, underAny bool) *Problem {
	for _, c := range all {
		for i, item := range ItemsOf(c.list) {
			if problem := checkPattern(fmt.Sprintf("%s[%d]", c.field, i), item, named, underAny); problem != nil {
				return problem
			}
		}
	}
	return nil
}

// checkPattern wants exactly one form that is known, well typed and not empty.
func checkPattern(field string, item json.RawMessage, named Fields, underAny bool) *Problem {
	const forms = "selector with operator and value, predicate, patternRef, all or any"
	invalid := func(key, format string, args ...any) *Problem {
		return Invalid("spec.authScheme.%s: %s", strings.TrimSuffix(field+"."+key, "."), fmt.Sprintf(format, args...))
	}
	p, given := FieldsOf(item), []string(nil)
	for _, key := range p.Names() {
		switch key {
		case "all", "any":
			if len(ItemsOf(p[key])) == 0 {
				return invalid(key, "is no list, or an empty one, which Authorino takes for true; give it a pattern, or remove it")
			}
			given = append(given, key)
		case "selector", "operator", "value", "predicate", "patternRef":
			if p[key][0] != '"' {
				return invalid(key, "is no string, and Authorino would stop loading every team's AuthConfigs; put it in quotes")
			}
			given = append(given, cmp.Or(map[string]string{"operator": "selector", "value": "selector"}[key], key))
		default:
			return invalid("", "has the key %.40q, which Authorino would skip, and so take the pattern for true; use %s", key, forms)
		}
	}
	if len(lists.Set(given)) != 1 {
		return invalid("", "must have exactly one of %s, or Authorino skips some of it; put several under all", forms)
	}
	switch form, referred := given[0], len(ItemsOf(named[p.text("patternRef")])); {
	case form == "all" || form == "any":
		return checkConditions([]conditions{{field + "." + form, p[form]}}, named, form == "any")
	case form == "patternRef" && referred == 0:
		return invalid(form, "names none of spec.authScheme.patterns, so Authorino would skip it, which can let requests through; "+
			"use one of those (%s), or add the pattern", cmp.Or(lists.Brief(named.Names()), "there are none"))
	case form == "patternRef" && referred > 1 && underAny:
		return invalid(form, "names a pattern of several items, which Authorino would join with OR here; write {all: [{patternRef: ...}]}")
	case strings.TrimSpace(p.text(form)) == "":
		return invalid(form, "is missing or empty, so the pattern checks nothing; fill it in")
	case form != "selector":
	case p["operator"] == nil:
		return invalid("operator", "is missing, so Authorino would skip the pattern, which can let requests through; add it")
	case !slices.Contains([]string{"eq", "neq", "incl", "excl", "matches"}, p.text("operator")):
		return invalid("operator", "is none of the supported values; use eq, neq, incl, excl or matches")
	case p.text("operator") == "matches" && !isRegexp(p.text("value")):
		return invalid("value", "is not a regular expression in Go's syntax, and a condition that cannot be evaluated "+
			"can let requests through; correct it")
	}
	return nil
}

func isRegexp(text string) bool {
	_, err := regexp.Compile(text)
	return err == nil
}

var (
	celText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)
	// celOptional matches what only some requests have: an entry of a map, or a field of an identity or of metadata.
	celOptional = regexp.MustCompile(`\w\[|\b(?:auth\.\w+|request\.headers|metadata)\.\w`)
	celTest     = regexp.MustCompile(`\bhas\(|\sin\s|\.\?|\[\?`)
)

// canFail reports whether a predicate reads what may be missing, with no test for that. A selector never fails.
func (p pattern) canFail() bool {
	code := celText.ReplaceAllString(p.Predicate, `""`)
	return celOptional.MatchString(code) && !celTest.MatchString(code) || slices.ContainsFunc(slices.Concat(p.All, p.Any), pattern.canFail)
}
