package main

import (
	"fmt"
	"slices"
	"strings"
)

const module = "github.com/hostwarden/hostwarden"

var (
	dependencies = []string{"k8s.io/client-go", "k8s.io/apimachinery", "k8s.io/api", "k8s.io/klog/v2", "github.com/google/go-cmp"}

	// layers has the top-level folders in the order in which they may import each other. Those of one
	// layer may not.
	layers = [][]string{{"test"}, {""}, {"cmd"}, {"webhook", "informers", "certs"}, {"internal"}, {"index"}}

	// internalLayers is the same for the packages below internal.
	internalLayers = [][]string{
		{"auth/preview"}, {"auth/plan"}, {"auth"}, {"auth/generated"}, {"auth/spec"}, {"hosts", "sources"}, {"domains"}, {"routing"},
		{"lists", "store", "trace"},
	}

	// doesIO is what internal and index may not import.
	doesIO = []string{"os", "net/http", "k8s.io/client-go", "k8s.io/klog/v2"}
)

// checkImport says why a package, or with inTest one of its tests, may not import another.
func checkImport(from, to string, inTest bool) error {
	fromFolder, _ := folderOf(from)
	toFolder, ours := folderOf(to)
	first, _, _ := strings.Cut(to, "/")
	switch {
	case layerOf(fromFolder) < 0:
		return fmt.Errorf("%s is outside the layout", from)
	case fromFolder == "internal" && rankOf(from) < 0:
		return fmt.Errorf("%s has no place in the order of internal/; give it one in test/lint/imports.go", from)
	case ours && fromFolder == "internal" && toFolder == "internal" && from != to && rankOf(to) <= rankOf(from):
		return fmt.Errorf("%s imports %s, against the layout's direction", from, to)
	case ours && toFolder != fromFolder && layerOf(toFolder) <= layerOf(fromFolder):
		return fmt.Errorf("%s imports %s, against the layout's direction", from, to)
	case !ours && strings.Contains(first, ".") && !within(to, dependencies):
		return fmt.Errorf("%s imports %s, a direct dependency beyond the five", from, to)
	case layerOf(fromFolder) >= layerOf("internal") && !inTest && within(to, doesIO):
		return fmt.Errorf("%s imports %s, but does no I/O", from, to)
	}
	return nil
}

func layerOf(folder string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, folder) })
}

func rankOf(pkg string) int {
	name := strings.TrimPrefix(pkg, module+"/internal/")
	return slices.IndexFunc(internalLayers, func(layer []string) bool { return slices.Contains(layer, name) })
}

func folderOf(pkg string) (folder string, ours bool) {
	rest, ours := strings.CutPrefix(pkg+"/", module+"/")
	folder, _, _ = strings.Cut(rest, "/")
	return folder, ours
}

func within(pkg string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(pkg+"/", root+"/") })
}
