package manifest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// SettingsFile is the name of hostwarden's own file in a repository, which is no manifest.
const SettingsFile = ".hostwarden.yaml"

// Excludes are patterns for paths to leave out, much as in a .gitignore. A pattern may match anywhere below
// the folder that was named, and covers all below what it matches.
// * stays within a name, and ** stands for any number of folders.
type Excludes [][]string

// Add adds a pattern.
func (e *Excludes) Add(pattern string) error {
	names := splitPath(pattern)
	if _, err := path.Match(strings.Join(names, "/"), ""); err != nil || pattern == "" {
		return fmt.Errorf("%q is no pattern; write one such as charts or 'test/*.yaml'", pattern)
	}
	*e = append(*e, names)
	return nil
}

func splitPath(name string) []string {
	return strings.Split(filepath.ToSlash(filepath.Clean(name)), "/")
}

// cover reports whether a path that lies below a root is left out. The names in root count only for a
// pattern that spells out all of them, so that no folder is excluded for where it happens to lie.
func (e Excludes) cover(root, file string) bool {
	relative, err := filepath.Rel(root, file)
	if err != nil || relative == "." {
		return false
	}
	above, below := splitPath(root), splitPath(relative)
	return slices.ContainsFunc(e, func(pattern []string) bool {
		fromRoot := len(pattern) > len(above) && slices.Equal(pattern[:len(above)], above)
		return fromRoot && matchesStart(pattern[len(above):], below) || matchesStart(append([]string{"**"}, pattern...), below)
	})
}

func matchesStart(pattern, names []string) bool {
	switch {
	case len(pattern) == 0:
		return true
	case pattern[0] == "**":
		return matchesStart(pattern[1:], names) || len(names) > 0 && matchesStart(pattern, names[1:])
	case len(names) == 0:
		return false
	}
	matched, _ := path.Match(pattern[0], names[0]) // Add has tried it
	return matched && matchesStart(pattern[1:], names[1:])
}

// file is an input that is yet to be read.
type file struct {
	path string
	// named is whether the user named it, and not only a folder above it.
	named bool
	// err is why it cannot be reached.
	err error
}

// finder lists the files to read, each once.
type finder struct {
	excludes Excludes
	files    []file
	// seen has the place in files of each file so far, and -1 for a folder.
	seen map[string]int
}

func (f *finder) add(id string, next file) {
	if i, seen := f.seen[id]; seen {
		f.files[i].named = f.files[i].named || next.named
		return
	}
	f.seen[id], f.files = len(f.files), append(f.files, next)
}

// find takes whatever the user named, a pipe too, but of a folder only what looks like a manifest.
func (f *finder) find(root, path string) {
	named := path == root
	wanted := named || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
	info, err := os.Stat(path)
	if named && err == nil && !info.IsDir() {
		root = filepath.Dir(path) // so that its own name counts
	}
	switch {
	case f.excludes.cover(root, path):
	case err != nil && (wanted || !errors.Is(err, fs.ErrNotExist)):
		f.files = append(f.files, file{path: path, err: err})
	case err != nil: // a dangling link that is no manifest
	case info.IsDir():
		f.folder(root, path)
	case named || wanted && info.Mode().IsRegular():
		f.add(identity(path), file{path: path, named: named})
	}
}

func (f *finder) folder(root, path string) {
	id := identity(path)
	if _, seen := f.seen[id]; seen {
		return
	}
	f.seen[id] = -1
	entries, err := os.ReadDir(path)
	if err != nil {
		f.files = append(f.files, file{path: path, err: err})
	}
	for _, entry := range entries {
		// macOS and Emacs leave files that only have a manifest's extension.
		name := entry.Name()
		litter := strings.HasPrefix(name, "._") || strings.HasPrefix(name, ".#")
		if !litter && name != ".git" && name != SettingsFile {
			f.find(root, filepath.Join(path, name))
		}
	}
}

func identity(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// patchesAround returns the identities of the files that a kustomization in or above the folder of
// some file uses as patches. They look like objects, and are only parts of one.
func patchesAround(files []file) map[string]bool {
	patches, visited := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		if f.path == stdinPath {
			continue
		}
		for dir := identity(filepath.Dir(f.path)); !visited[dir]; dir = filepath.Dir(dir) {
			visited[dir] = true
			for _, name := range kustomizationNames {
				for _, patch := range patchesOf(filepath.Join(dir, name)) {
					patches[identity(filepath.Join(dir, patch))] = true
				}
			}
		}
	}
	return patches
}

// patchesOf returns none for a kustomization that is missing or broken; its patches are then judged.
func patchesOf(path string) []string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	found, _ := parseFile(path, func(metav1.TypeMeta) bool { return true })
	objects := found.objects
	if len(objects) == 0 {
		return nil
	}
	type patch struct {
		Path string `json:"path"`
	}
	var kustomization struct {
		Patches   []patch  `json:"patches"`
		JSON6902  []patch  `json:"patchesJson6902"`
		Strategic []string `json:"patchesStrategicMerge"`
	}
	// Old kustomizations have plain paths under patches.
	var old struct {
		Patches []string `json:"patches"`
	}
	// Each leaves out what has the other form.
	_, _ = utiljson.Unmarshal(objects[0].JSON, &kustomization), utiljson.Unmarshal(objects[0].JSON, &old)
	paths := append(kustomization.Strategic, old.Patches...)
	for _, p := range append(kustomization.Patches, kustomization.JSON6902...) {
		paths = append(paths, p.Path)
	}
	return paths
}

// digest is the same for files that differ only in their comments and layout. One that is broken equals no other.
func digest(path string) string {
	found, problem := parseFile(path, func(metav1.TypeMeta) bool { return true })
	if problem != nil {
		return path
	}
	sum := sha256.New()
	for _, obj := range found.objects {
		sum.Write(obj.JSON)
	}
	return string(sum.Sum(nil))
}
