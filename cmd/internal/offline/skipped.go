package offline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

// Keeper returns the test for whether any command, under any settings, looks at more of an object than its kind.
func Keeper() func(metav1.TypeMeta) bool {
	w := readsEverything()
	return func(meta metav1.TypeMeta) bool {
		gvk := meta.GroupVersionKind()
		return w.nearMiss(gvk) != "" || meta == describedType || isTemplate(meta) || hidesHosts(gvk) != ""
	}
}

func countSkipped(out *report.Findings, gvk schema.GroupVersionKind, n int) {
	if gvk.Kind == "" {
		out.Skipped["without a kind"] += n
	} else {
		out.Skipped[gvk.GroupKind().String()] += n
	}
}

// skip counts an object that no job reads, and keeps a misspelt apiVersion or kind from passing for one.
func (w *World) skip(obj manifest.Object, gvk schema.GroupVersionKind, out *report.Findings) {
	countSkipped(out, gvk, 1)
	if message := w.nearMiss(gvk); message != "" {
		out.Add(report.Warning, "kind", describeSkipped(obj), "not checked: "+message)
	}
}

// nearMiss says why a kind seems meant to be one that a job reads, and is empty if it does not.
func (w *World) nearMiss(gvk schema.GroupVersionKind) string {
	switch k, _ := w.recognise(gvk); {
	case k != "":
		return fmt.Sprintf("hostwarden reads this as kind %s of apiVersion %s", k, w.apis[k].resource.GroupVersion())
	case gvk.Kind == "" && w.isNeighbourGroup(gvk.Group):
		return "it has no kind"
	case gvk.Kind != "" && gvk.Version != "" && validation.IsDNS1035Label(strings.ToLower(gvk.Kind)) != nil:
		return "its kind holds a character that no kind can"
	}
	return ""
}

// hidesHosts says how to get at the hosts that an object of a kind may serve, where hostwarden cannot read them.
func hidesHosts(gvk schema.GroupVersionKind) string {
	switch gvk.GroupKind().String() {
	case "HelmRelease.helm.toolkit.fluxcd.io", "HelmRelease.helm.fluxcd.io", "HelmChart.helm.cattle.io":
		return "render its chart with helm template"
	case "Application.argoproj.io", "ApplicationSet.argoproj.io", "Kustomization.kustomize.toolkit.fluxcd.io":
		return "name the manifests that it deploys"
	case "Ingress.extensions":
		return "write it as networking.k8s.io/v1"
	}
	return ""
}

// OmitHiddenHosts notes, for each kind, the objects in the files whose hosts cannot be read.
func OmitHiddenHosts(in manifest.Input, out *report.Header) {
	first, counts := map[string]manifest.Object{}, map[string]int{}
	for _, obj := range in.Objects {
		if hidesHosts(schema.FromAPIVersionAndKind(obj.APIVersion, obj.Kind)) == "" {
			continue
		}
		counts[obj.Kind]++
		if counts[obj.Kind] == 1 {
			first[obj.Kind] = obj
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(first)) {
		obj, more := first[kind], ""
		if counts[kind] > 1 {
			more = fmt.Sprintf(", and in %d more of its kind", counts[kind]-1)
		}
		wayOut := hidesHosts(schema.FromAPIVersionAndKind(obj.APIVersion, obj.Kind))
		out.Omit(fmt.Sprintf("the hosts in %s at %s%s; %s, or ask the cluster", describeSkipped(obj), obj.Position, more, wayOut))
	}
}

func describeSkipped(obj manifest.Object) report.Object {
	var p parts
	_ = utiljson.Unmarshal(obj.JSON, &p) // the name is only a courtesy
	return report.Object{
		Kind: cmp.Or(obj.Kind, "Object"), Namespace: p.Metadata.Namespace, Name: cmp.Or(p.Metadata.Name, unnamed),
		File: obj.File, Line: obj.Line, Template: obj.Template,
	}
}

// noteUnrendered says once what has to be rendered first, and counts what the reader has not kept.
func (w *World) noteUnrendered(in manifest.Input, out *report.Findings) {
	for meta, n := range in.Skipped {
		countSkipped(out, meta.GroupVersionKind(), n)
	}
	for what, files := range map[string]int{"kustomize patch": in.Patches, "not a manifest": in.Foreign} {
		if files > 0 {
			out.Skipped[what] = files
		}
	}
	if len(in.Kustomizations) > 0 || in.Patches > 0 {
		out.Omit("what a kustomization changes; render it first, as in kubectl kustomize FOLDER | hostwarden check -")
	}
	var templates []report.Object
	for _, obj := range in.Objects {
		if w.isTemplateOfOurs(obj) {
			templates = append(templates, describeSkipped(obj))
		}
	}
	if templates != nil {
		out.Add(report.Warning, "render", templates[0],
			"the objects in an OpenShift Template are not checked; render it first, as in oc process --local -f FILE | hostwarden check -",
			templates[1:]...)
	}
}

func isTemplate(meta metav1.TypeMeta) bool {
	return meta.Kind == "Template" && (meta.APIVersion == "template.openshift.io/v1" || meta.APIVersion == "v1")
}

// isTemplateOfOurs reports whether an object is an OpenShift Template that holds a kind that we read.
func (w *World) isTemplateOfOurs(obj manifest.Object) bool {
	if !isTemplate(metav1.TypeMeta{APIVersion: obj.APIVersion, Kind: obj.Kind}) {
		return false
	}
	var template struct {
		Objects []metav1.TypeMeta `json:"objects"`
	}
	_ = json.Unmarshal(obj.JSON, &template) // what is malformed holds nothing of ours
	return slices.ContainsFunc(template.Objects, func(held metav1.TypeMeta) bool {
		k, _ := w.recognise(held.GroupVersionKind())
		return k != ""
	})
}
