package manifest

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func writeFiles(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func describe(in Input) []string {
	var got []string
	for _, obj := range in.Objects {
		got = append(got, obj.String()+" "+obj.Kind)
	}
	for _, err := range in.Errors {
		got = append(got, err.Error())
	}
	return got
}

func TestRead(t *testing.T) {
	writeFiles(t, map[string]string{
		"d/b.yml": "kind: B", "d/a.YAML": "kind: A", "d/sub/c.Json": `{"kind": "C"}`, "d/.k8s/h.yaml": "kind: H",
		"d/broken.yaml": "kind: Lost\n---\na: b: c", "d/notes.txt": "kind: Named", "elsewhere/e.yaml": "kind: E",
		"d/README.md": "a: b: c", "d/.git/x.yaml": "a: b: c", "d/._a.yaml": "\x00\x05", "d/.hostwarden.yaml": "features: fqdn",
	})
	for link, target := range map[string]string{
		"d/loop": ".", "d/linked": "../elsewhere", "d/same.yaml": "b.yml", "d/gone.yaml": "nowhere", "d/gone": "nowhere",
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	in := Read([]string{"d", "-", "./d/b.yml", "d/notes.txt", "missing", "-"}, strings.NewReader("\nkind: S"), everything)
	want := []string{
		"d/.k8s/h.yaml:1 H", "d/a.YAML:1 A", "d/b.yml:1 B", "d/linked/e.yaml:1 E", "d/sub/c.Json:1 C", "<stdin>:2 S", "d/notes.txt:1 Named",
		"d/broken.yaml:3: invalid YAML: mapping values are not allowed in this context",
		"d/gone.yaml: no such file or directory",
		"missing: no such file or directory",
	}
	if diff := cmp.Diff(want, describe(in)); diff != "" || in.Files != 8 {
		t.Errorf("%d files; %s", in.Files, diff)
	}
}

func TestFilesThatAreNoManifests(t *testing.T) {
	writeFiles(t, map[string]string{
		".vscode/tasks.json": "{\n// a comment\n\"group\": {\"kind\": \"build\",},}", "ansible.yml": "a: {{ b }}", "named.yml": "a: b: c",
		"cut.yaml": "apiVersion: v1\nki", "unmarked.yaml": toUTF16("kind: A", binary.LittleEndian),
	})
	in := Read([]string{".", "named.yml"}, nil, everything)
	var broken []string
	for _, err := range in.Errors {
		broken = append(broken, err.File)
	}
	if diff := cmp.Diff([]string{"cut.yaml", "named.yml", "unmarked.yaml"}, broken); diff != "" || in.Foreign != 2 {
		t.Errorf("%d foreign files; %s", in.Foreign, diff)
	}
}

func TestKustomizePatches(t *testing.T) {
	writeFiles(t, map[string]string{
		"base/a.yaml": "kind: A", "shared/p.yaml": "kind: P", "prod/q.yaml": "kind: Q", "prod/deep/r.yaml": "kind: R", "old/s.yaml": "kind: S", "old/t.yaml": "- op: add",
		"prod/kustomization.yaml": "resources: [../base/a.yaml]\npatches: [{path: ../shared/p.yaml}, {patch: inline}, {path: deep/r.yaml}]\npatchesStrategicMerge: [./q.yaml]",
		"old/Kustomization":       "patches: [s.yaml]\npatchesJson6902: [{path: t.yaml}]",
	})
	in := Read([]string{"."}, nil, everything)
	if diff := cmp.Diff([]string{"base/a.yaml:1 A", "prod/kustomization.yaml:1 "}, describe(in)); diff != "" || in.Patches != 5 || len(in.Kustomized) != 6 {
		t.Errorf("%d patches; %s", in.Patches, diff)
	}
	if in := Read([]string{"prod/deep/r.yaml"}, nil, everything); in.Patches != 1 {
		t.Errorf("a patch that is named alone gave %+v", in)
	}
}

func TestExcludes(t *testing.T) {
	for _, c := range []struct {
		pattern, root, path string
		want                bool
	}{
		{"charts", ".", "deploy/charts/a/b.yaml", true}, {"./charts/", ".", "charts/b.yaml", true}, {"charts", ".", "mycharts/b.yaml", false},
		{"*.json", "a", "a/b.json", true}, {"test/*.yaml", "/repo", "/repo/test/a.yaml", true}, {"test/*.yaml", ".", "test/a/b.yaml", false},
		{"test/**/*.yaml", "test", "test/a/b/c.yaml", true}, {"/repo/a", "/repo", "/repo/a/b.yaml", true}, {"/a", "/repo", "/repo/a/b.yaml", false},
		{"charts", "/charts/deploy", "/charts/deploy/a.yaml", false}, {"charts/**", "charts/deploy", "charts/deploy/a.yaml", false},
		{"charts", "charts", "charts/a.yaml", false}, {"deploy/charts", "./deploy/", "deploy/charts/a.yaml", true},
	} {
		var e Excludes
		if err := e.Add(c.pattern); err != nil || e.cover(c.root, c.path) != c.want {
			t.Errorf("%q on %q below %q: got error %v, want %v", c.pattern, c.path, c.root, err, c.want)
		}
	}
	if new(Excludes).Add("a/[") == nil || new(Excludes).Add("") == nil {
		t.Error("took a malformed pattern")
	}
}

func TestHelmTemplateIsNamed(t *testing.T) {
	objects, _ := parseAll([]byte("---\n# Source: shop/templates/a.yaml\n# more\nkind: List\nitems: [{kind: A}]\n# Source: not at the top\n---\n# Source: empty.yaml\n---\nkind: B"))
	if len(objects) != 2 || objects[0].Template != "shop/templates/a.yaml" || objects[1].Template != "" {
		t.Errorf("got %+v", objects)
	}
}

func TestTooManyDocuments(t *testing.T) {
	for _, document := range []string{"---\n", "[1, 2]"} {
		in := Read([]string{"-"}, strings.NewReader(strings.Repeat(document, maxDocuments+2)), func(metav1.TypeMeta) bool { return false })
		if len(in.Errors) != 1 || !strings.Contains(in.Errors[0].Message, "more than 250000") {
			t.Errorf("%q: got %v", document, in.Errors)
		}
	}
}
