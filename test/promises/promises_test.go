package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

func compile(t *testing.T, source string) *types.Package {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", "package p;"+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

const holds = ""

func wantBroken(t *testing.T, name string, released, current facts, want string) {
	t.Helper()
	if err := broken("test", released, current); (err == nil) != (want == holds) || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

func TestJSONFields(t *testing.T) {
	const before = "type V string; const Open V = `open`; type R struct{ A []struct{ V V `json:\"v\"` } `json:\"a\"` }"
	describe := func(source string) facts {
		found := facts{}
		describeJSON(found, "check ", compile(t, source).Scope().Lookup("R").Type())
		return found
	}
	for _, test := range []struct{ old, new, want string }{
		{`"v"`, `"verdict"`, ".a[].v is a string"},
		{`"v"`, `"v,omitempty"`, ".a[].v is always there"},
		{"V V ", "V *V ", ".a[].v is never null"},
		{"`open`", "`unchecked`", `may be "open"`},
		{"A []", "B int; Renamed []", holds},
	} {
		wantBroken(t, test.new, describe(before), describe(strings.Replace(before, test.old, test.new, 1)), test.want)
	}
}

func TestSchemas(t *testing.T) {
	const before = `{"properties": {"a": {"type": "integer", "minimum": 1, "maximum": 9}, "b": {"enum": ["x", "y"]}}}`
	describe := func(text string, released facts) facts {
		var s schema
		if err := json.Unmarshal([]byte(text), &s); err != nil {
			t.Fatal(err)
		}
		found := facts{}
		s.describe(found, released, "value ")
		return found
	}
	released := describe(before, nil)
	for _, test := range []struct{ old, new, want string }{
		{`"a"`, `"c"`, ".a has the type integer"},
		{`"minimum": 1`, `"minimum": 2`, "a value from 1"},
		{`"maximum": 9`, `"maximum": 8`, "a value up to 9"},
		{`"x", `, ``, ".b may be x"},
		{`{"properties"`, `{"required": ["b"], "properties"`, ".b is optional"},
		{`"minimum": 1, "maximum": 9`, `"maximum": 10`, holds},
		{`"x"`, `"x", "z"`, holds},
	} {
		wantBroken(t, test.new, released, describe(strings.Replace(before, test.old, test.new, 1), released), test.want)
	}
}
