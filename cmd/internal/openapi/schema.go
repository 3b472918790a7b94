// Package openapi owns checking an object against the schema of its CRD, as far as that needs no CEL.
// No message quotes a value, since an auth scheme may hold secrets.
package openapi

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Schema is the part of a structural schema that is checked.
type Schema struct {
	Type                 string             `json:"type,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitempty"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitempty"`
	Items                *Schema            `json:"items,omitempty"`
	KeepsUnknown         bool               `json:"x-kubernetes-preserve-unknown-fields,omitempty"`
	Required             []string           `json:"required,omitempty"`
	Default              any                `json:"default,omitempty"`
	Enum                 []any              `json:"enum,omitempty"`
	Pattern              *pattern           `json:"pattern,omitempty"`
	OneOf                []*Schema          `json:"oneOf,omitempty"`
	Minimum              *float64           `json:"minimum,omitempty"`
	Maximum              *float64           `json:"maximum,omitempty"`
	MinLength            int                `json:"minLength,omitempty"`
	MaxLength            int                `json:"maxLength,omitempty"`
	MinItems             int                `json:"minItems,omitempty"`
	MaxItems             int                `json:"maxItems,omitempty"`
	MaxProperties        int                `json:"maxProperties,omitempty"`
}

type pattern struct{ regexp.Regexp }

// UnmarshalJSON also takes the true that additionalProperties may be.
func (s *Schema) UnmarshalJSON(data []byte) error {
	if string(data) == "true" {
		*s = Schema{KeepsUnknown: true}
		return nil
	}
	type plain Schema
	return json.Unmarshal(data, (*plain)(s))
}

// Problems is what a schema has against a value.
type Problems struct {
	// Unknown has the paths of the fields that the API server would drop, or under kubectl refuse.
	Unknown []string
	Invalid []string
}

// Check judges decoded JSON that stands at a path.
func (s *Schema) Check(value any, path string) Problems {
	var p Problems
	s.check(value, path, &p)
	return p
}

func (p *Problems) add(path, format string, args ...any) {
	p.Invalid = append(p.Invalid, path+" "+fmt.Sprintf(format, args...))
}

func (s *Schema) check(value any, path string, p *Problems) {
	if got := typeOf(value); s.Type != "" && s.Type != got && (s.Type != "number" || got != "integer") {
		p.Invalid = append(p.Invalid, Mismatch(path, s.Type, got))
		return
	}
	if s.Enum != nil && !slices.ContainsFunc(s.Enum, func(allowed any) bool { return reflect.DeepEqual(allowed, value) }) {
		allowed, _ := json.Marshal(s.Enum) // it was decoded from JSON
		p.add(path, "must be one of %s", allowed)
	}
	switch value := value.(type) {
	case map[string]any:
		s.checkObject(value, path, p)
	case []any:
		checkSize(p, path, len(value), s.MinItems, s.MaxItems, "items")
		for i := 0; i < len(value) && s.Items != nil; i++ {
			s.Items.check(value[i], fmt.Sprintf("%s[%d]", path, i), p)
		}
	case string:
		checkSize(p, path, utf8.RuneCountInString(value), s.MinLength, s.MaxLength, "characters")
		if s.Pattern != nil && !s.Pattern.MatchString(value) {
			p.add(path, "must match %s", s.Pattern)
		}
	case float64:
		if s.Minimum != nil && value < *s.Minimum {
			p.add(path, "must be at least %v", *s.Minimum)
		}
		if s.Maximum != nil && value > *s.Maximum {
			p.add(path, "must be at most %v", *s.Maximum)
		}
	}
}

func (s *Schema) checkObject(object map[string]any, path string, p *Problems) {
	below := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	checkSize(p, path, len(object), 0, s.MaxProperties, "fields")
	for _, name := range slices.Sorted(maps.Keys(object)) {
		field := s.Properties[name]
		if field == nil {
			field = s.AdditionalProperties
		}
		switch {
		case field == nil && !s.KeepsUnknown:
			p.Unknown = append(p.Unknown, below(name))
		case field != nil && object[name] != nil: // the API server drops a null
			field.check(object[name], below(name), p)
		}
	}
	for _, name := range s.Required {
		if field := s.Properties[name]; object[name] == nil && (field == nil || field.Default == nil) {
			p.add(below(name), "is missing")
		}
	}
	fitting := 0
	var forms []string
	for _, form := range s.OneOf {
		forms = append(forms, strings.Join(form.Required, " with "))
		if form.Check(object, path).Invalid == nil {
			fitting++
		}
	}
	if s.OneOf != nil && fitting != 1 {
		p.add(path, "must have exactly one of %s", strings.Join(forms, ", "))
	}
}

// checkSize takes a most of 0 for no limit.
func checkSize(p *Problems, path string, size, least, most int, unit string) {
	if size < least {
		p.add(path, "has %d %s, and must have at least %d", size, unit, least)
	}
	if most > 0 && size > most {
		p.add(path, "has %d %s, and may have %d", size, unit, most)
	}
}

func typeOf(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case float64:
		if value == math.Trunc(value) {
			return "integer"
		}
		return "number"
	}
	return "null"
}

// Mismatch says that a field has the wrong one of OpenAPI's types, and how to mend that in YAML.
func Mismatch(path, want, got string) string {
	words := map[string]string{
		"object": "a map", "array": "a list", "string": "a string", "boolean": "true or false", "integer": "a whole number",
		"number": "a number",
	}
	message := fmt.Sprintf("%s must be %s", path, words[want])
	isBare := func(t string) bool { return t == "boolean" || t == "integer" || t == "number" }
	switch {
	case want == "string" && isBare(got):
		return message + "; put it in quotes"
	case got == "string" && isBare(want):
		return message + ", with no quotes round it"
	case words[got] != "" && !isBare(got):
		return message + ", and is " + words[got]
	}
	return message
}

// ownJSON is written from the chart's CRDs by `make manifests`.
//
//go:embed own.json
var ownJSON []byte

var own = sync.OnceValue(func() (schemas map[string]*Schema) {
	utilruntime.Must(json.Unmarshal(ownJSON, &schemas)) // a test has read it
	return schemas
})

// Own returns the schema of the spec of one of hostwarden's kinds, and nil for any other kind.
func Own(kind string) *Schema { return own()[kind] }

// SpecIn returns the schema of a kind's spec from an API server's OpenAPI v3 document.
func SpecIn(document io.Reader, gvk schema.GroupVersionKind) (*Schema, error) {
	var wire struct {
		Components struct {
			Schemas map[string]struct {
				Kinds      []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
				Properties struct {
					Spec json.RawMessage `json:"spec"`
				} `json:"properties"`
			} `json:"schemas"`
		} `json:"components"`
	}
	if err := json.NewDecoder(document).Decode(&wire); err != nil {
		return nil, err
	}
	for _, s := range wire.Components.Schemas {
		if slices.Contains(s.Kinds, metav1.GroupVersionKind(gvk)) && s.Properties.Spec != nil {
			spec := &Schema{}
			return spec, json.Unmarshal(s.Properties.Spec, spec)
		}
	}
	return nil, fmt.Errorf("it has no schema for the spec of %s", gvk.Kind)
}
