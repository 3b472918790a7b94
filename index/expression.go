package index

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"unicode/utf8"
)

// maxProgramSize is half of the size at which Istio has Envoy refuse a regular expression, since ours is an estimate.
const maxProgramSize = 16 << 10

// badExpression returns the first field of a match whose regular expression Envoy would refuse, and why. Istio passes
// such an expression on unchecked, and Envoy then takes no further change to the routes of that port.
func (w wireMatch) badExpression(m RouteMatch) (field, why string) {
	if m.PathType == PathExpression {
		field, why = "path", checkExpression(m.Path)
		if w.Path.Type == "" {
			field = "method"
		}
	}
	check := func(list string, values []wireValue) {
		for i, value := range values {
			// Istio takes a lone star to ask for any value.
			if why == "" && value.Type == PathExpression && value.text() != "*" {
				field, why = fmt.Sprintf("%s[%d]", list, i), checkExpression(value.text())
			}
		}
	}
	check("headers", w.Headers)
	check("queryParams", w.QueryParams)
	return field, why
}

// checkExpression quotes none of the text, since a match may hold a secret. Go reads the syntax of RE2, as Envoy does.
func checkExpression(text string) (why string) {
	parsed, err := syntax.Parse(text, syntax.Perl)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return "is no regular expression that Envoy takes (" + fault.Code.String() + ")"
	}
	switch {
	case text == "":
		return "is an empty regular expression"
	case programSize(parsed) > maxProgramSize:
		return "is a regular expression that repeats too much for Envoy"
	}
	return ""
}

// programSize estimates RE2's number of instructions from above. RE2 matches bytes, so a character beyond ASCII takes several.
func programSize(e *syntax.Regexp) int {
	const wide = 12
	size := 1
	for _, r := range e.Rune {
		size++
		if r >= utf8.RuneSelf || e.Flags&syntax.FoldCase != 0 {
			size += wide
		}
	}
	if e.Op == syntax.OpAnyChar || e.Op == syntax.OpAnyCharNotNL {
		size += wide
	}
	for _, part := range e.Sub {
		size += programSize(part)
	}
	if e.Op == syntax.OpRepeat {
		size *= max(e.Min+1, e.Max)
	}
	return size
}
