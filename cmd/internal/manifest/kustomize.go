package manifest

import (
	"crypto/sha256"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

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
