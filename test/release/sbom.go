package main

import (
	"debug/buildinfo"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// bom is a CycloneDX 1.6 document. It has no time or serial number, which would make builds differ.
type bom struct {
	Format      string `json:"bomFormat"`
	SpecVersion string `json:"specVersion"`
	Version     int    `json:"version"`
	Metadata    struct {
		Component component `json:"component"`
	} `json:"metadata"`
	Components []component `json:"components"`
}

type component struct {
	Type       string     `json:"type"`
	Name       string     `json:"name"`
	Version    string     `json:"version"`
	PURL       string     `json:"purl"`
	Properties []property `json:"properties,omitempty"`
}

type property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func newComponent(kind, module, version string) component {
	return component{Type: kind, Name: module, Version: version, PURL: "pkg:golang/" + module + "@" + strings.ReplaceAll(version, "+", "%2B")}
}

// sbom lists every module that the linker put into any of the binaries.
func sbom(version string, binaries []string) ([]byte, error) {
	document := bom{Format: "CycloneDX", SpecVersion: "1.6", Version: 1}
	components := map[string]component{}
	for _, binary := range binaries {
		info, err := buildinfo.ReadFile(binary)
		if err != nil {
			return nil, err
		}
		document.Metadata.Component = newComponent("application", info.Main.Path, version)
		components["stdlib"] = newComponent("library", "stdlib", strings.TrimPrefix(info.GoVersion, "go"))
		for _, dep := range info.Deps {
			c := newComponent("library", dep.Path, dep.Version)
			c.Properties = []property{{"go.sum", dep.Sum}}
			components[dep.Path] = c
		}
	}
	for _, name := range slices.Sorted(maps.Keys(components)) {
		document.Components = append(document.Components, components[name])
	}
	text, err := json.MarshalIndent(document, "", "  ")
	return append(text, '\n'), err
}
