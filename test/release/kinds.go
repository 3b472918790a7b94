package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/sources"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

const (
	tablesFile = "manifests/chart/templates/_kinds.tpl"
	schemaFile = "manifests/chart/values.schema.json"
)

// hostRow is what the chart knows of a kind that holds hosts.
type hostRow struct {
	Kind          hosts.Kind `json:"kind"`
	Group         string     `json:"group"`
	Versions      []string   `json:"versions"`
	Resource      string     `json:"resource"`
	Annotations   []string   `json:"annotations"`
	BuiltIn       bool       `json:"builtIn,omitempty"`
	ContourServes bool       `json:"contourServes,omitempty"`
	InClass       bool       `json:"inClass,omitempty"`
	Exclusive     bool       `json:"exclusive,omitempty"`
}

// sourceRow is what the chart knows of a kind that gets a source secret.
type sourceRow struct {
	API       []string      `json:"api"`
	URL       string        `json:"url"`
	Secret    string        `json:"secret"`
	Reference bool          `json:"reference,omitempty"`
	Exposures []exposureRow `json:"exposures,omitempty"`
	Deciding  []string      `json:"deciding,omitempty"`
}

type exposureRow struct {
	Fields    []string `json:"fields"`
	URLPrefix string   `json:"urlPrefix"`
}

// kindFiles returns, by path, the chart's files that follow from the lists of kinds.
func kindFiles() (map[string][]byte, error) {
	schema, err := os.ReadFile(tools.Path(schemaFile))
	if err != nil {
		return nil, err
	}
	var tables bytes.Buffer
	fmt.Fprintln(&tables, "{{/* Generated from internal/hosts and internal/sources by `make manifests`. Do not edit. */}}")
	schema, err = withEnum(schema, "hostKinds", writeHostTable(&tables))
	if err == nil {
		schema, err = withEnum(schema, "kinds", writeSourceTable(&tables))
	}
	return map[string][]byte{tablesFile: tables.Bytes(), schemaFile: schema}, err
}

// writeHostTable writes a list, and returns the names of the kinds that can be enforced.
func writeHostTable(out *bytes.Buffer) (names []string) {
	fmt.Fprintln(out, "\n{{- define \"hostwarden.fqdn.table\" }}")
	for _, kind := range hosts.Kinds() {
		d := kind.Describe()
		row := hostRow{
			Kind: kind, Group: d.Resource.Group, Versions: slices.Concat([]string{d.Resource.Version}, d.OlderVersions),
			Resource: d.Resource.Resource, Annotations: d.Annotations(),
			BuiltIn: d.BuiltIn, ContourServes: d.ContourServes, InClass: d.InClass, Exclusive: d.Exclusive,
		}
		fmt.Fprintf(out, "- %s\n", encode(row))
		if !d.NeverHolds {
			names = append(names, string(kind))
		}
	}
	fmt.Fprintln(out, "{{- end }}")
	return names
}

// writeSourceTable writes a map by kind, and returns the names.
func writeSourceTable(out *bytes.Buffer) (names []string) {
	dotted := func(fields [][]string) (paths []string) {
		for _, field := range fields {
			paths = append(paths, strings.Join(field, "."))
		}
		return paths
	}
	fmt.Fprintln(out, "\n{{- define \"hostwarden.source-secrets.table\" }}")
	for _, k := range sources.Kinds() {
		var exposures []exposureRow
		for _, e := range k.Exposures {
			exposures = append(exposures, exposureRow{dotted(e.Fields), e.URLPrefix})
		}
		fmt.Fprintf(out, "%s: %s\n", k.Name, encode(sourceRow{
			API: []string{k.Resource.Group, k.Resource.Version, k.Resource.Resource},
			URL: strings.Join(k.URLField, "."), Secret: strings.Join(k.SecretField, "."), Reference: k.Reference,
			Exposures: exposures, Deciding: dotted(k.Deciding),
		}))
		names = append(names, k.Name)
	}
	fmt.Fprintln(out, "{{- end }}")
	return names
}

func encode[T any](value T) []byte {
	text, _ := json.Marshal(value) // strings and booleans cannot fail
	return text
}

// withEnum replaces the values that the items of a list may have.
func withEnum(schema []byte, list string, names []string) ([]byte, error) {
	enum := regexp.MustCompile(`("` + list + `": \{\s*"type": "array",\s*"items": \{"enum": )\[[^]]*]`)
	if !enum.Match(schema) {
		return nil, fmt.Errorf("%s has no enum for the items of %s", schemaFile, list)
	}
	return enum.ReplaceAll(schema, []byte(`${1}["`+strings.Join(names, `", "`)+`"]`)), nil
}

func writeKindFiles() error {
	files, err := kindFiles()
	if err != nil {
		return err
	}
	for path, text := range files {
		if err := os.WriteFile(tools.Path(path), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
