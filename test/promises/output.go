package main

import (
	"cmp"
	"context"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// reports names the type in package report that each command prints with -o json.
var reports = map[string]string{
	"hosts": "Inventory", "check": "Findings", "explain-host": "Host", "explain-request": "Request", "explain-repo": "Repo",
	"diff": "Diff", "grants": "Grants", "snapshot": "Snapshot",
}

// loadReports returns the types of package report.
func loadReports(ctx context.Context, dir string) (*types.Package, error) {
	const path = "github.com/hostwarden/hostwarden/cmd/internal/report"
	out, err := tools.Run(ctx, dir, nil, "go", "list", "-export", "-f", "{{.Export}}", path)
	if err != nil {
		return nil, err
	}
	open := func(string) (io.ReadCloser, error) { return os.Open(strings.TrimSpace(out)) }
	return importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
}

// listJSON lists the fields of the JSON output by their paths, so the Go types behind them may change.
func listJSON(ctx context.Context, t tree, _ facts) (facts, error) {
	report, err := loadReports(ctx, t.dir)
	if err != nil {
		return nil, err
	}
	found := facts{}
	for command, name := range reports {
		root := report.Scope().Lookup(name)
		if root == nil {
			return nil, fmt.Errorf("there is no type report.%s; give its new name in test/promises/output.go", name)
		}
		describeJSON(found, command+" ", root.Type())
	}
	return found, nil
}

func describeJSON(found facts, path string, t types.Type) {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		switch scope := named.Obj().Pkg().Scope(); named.String() {
		case "time.Time":
			found.Insert(path + " is a time")
			return
		case "encoding/json.RawMessage":
			found.Insert(path + " is any JSON")
			return
		default:
			if method, _, _ := types.LookupFieldOrMethod(t, false, nil, "MarshalText"); method != nil {
				found.Insert(path + " is a string")
				return
			}
			for _, name := range scope.Names() {
				if constant, ok := scope.Lookup(name).(*types.Const); ok && types.Identical(constant.Type(), t) {
					found.Insert(path + " may be " + constant.Val().ExactString())
				}
			}
			if named.Obj().Name() == "List" {
				found.Insert(path + " is never null")
			}
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		describeJSON(found, path, t.Elem())
	case *types.Slice:
		describeJSON(found, path+"[]", t.Elem())
	case *types.Map:
		describeJSON(found, path+".*", t.Elem())
	case *types.Struct:
		for i := range t.NumFields() {
			field := t.Field(i)
			key, options, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ",")
			if field.Embedded() && key == "" {
				describeJSON(found, path, field.Type())
			} else if field.Exported() && key != "-" {
				inner := path + "." + cmp.Or(key, field.Name())
				if !strings.Contains(options, "omit") {
					found.Insert(inner + " is always there")
					if _, basic := field.Type().Underlying().(*types.Basic); basic {
						found.Insert(inner + " is never null")
					}
				}
				describeJSON(found, inner, field.Type())
			}
		}
	case *types.Basic:
		found.Insert(path + " is a " + map[bool]string{true: "number", false: t.Name()}[t.Info()&types.IsNumeric != 0])
	}
}
