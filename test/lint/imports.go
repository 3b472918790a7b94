package main

import (
	"fmt"
	"slices"
	"strings"
)

const module = "github.com/hostwarden/hostwarden"

var (
	dependencies = []string{"k8s.io/client-go", "k8s.io/apimachinery", "k8s.io/api", "k8s.io/klog/v2", "github.com/google/go-cmp"}

	// mayImport gives, for each top-level folder, the others that it may import.
	mayImport = map[string][]string{
		"":          {"internal"},
		"internal":  {"webhook", "informers", "certs", "index"},
		"webhook":   {"index"},
		"informers": {"index"},
		"certs":     {"index"},
		"index":     {},
		"test":      {"internal", "webhook", "informers", "certs", "index"},
	}

	// doesIO is what index may not import.
	doesIO = []string{"os", "net/http", "k8s.io/client-go", "k8s.io/klog/v2"}
)

// checkImport says why a package, or with inTest one of its tests, may not import another.
func checkImport(from, to string, inTest bool) error {
	fromFolder, _ := folderOf(from)
	toFolder, ours := folderOf(to)
	allowed, known := mayImport[fromFolder]
	first, _, _ := strings.Cut(to, "/")
	switch {
	case !known:
		return fmt.Errorf("%s is outside the layout", from)
	case ours && toFolder != fromFolder && !slices.Contains(allowed, toFolder):
		return fmt.Errorf("%s imports %s, against the layout's direction", from, to)
	case !ours && strings.Contains(first, ".") && !within(to, dependencies):
		return fmt.Errorf("%s imports %s, a direct dependency beyond the five", from, to)
	case fromFolder == "index" && !inTest && within(to, doesIO):
		return fmt.Errorf("%s imports %s, but does no I/O", from, to)
	}
	return nil
}

func folderOf(pkg string) (folder string, ours bool) {
	rest, ours := strings.CutPrefix(pkg+"/", module+"/")
	folder, _, _ = strings.Cut(rest, "/")
	return folder, ours
}

func within(pkg string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(pkg+"/", root+"/") })
}
