package offline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

// skip counts an object that no job reads, and keeps a misspelt apiVersion or kind from passing for one.
func (w *World) skip(obj manifest.Object, gvk schema.GroupVersionKind, out *report.Findings) {
	if gvk.Kind == "" {
		out.Skipped["without a kind"]++
	} else {
		out.Skipped[gvk.GroupKind().String()]++
	}
	var message string
	switch k, _ := w.recognise(gvk); {
	case k != "":
		message = fmt.Sprintf("not checked: hostwarden reads this as kind %s of apiVersion %s", k, w.apis[k].resource.GroupVersion())
	case gvk.Kind == "" && w.isNeighbourGroup(gvk.Group):
		message = "not checked: it has no kind"
	case gvk.Kind != "" && gvk.Version != "" && validation.IsDNS1035Label(strings.ToLower(gvk.Kind)) != nil:
		message = "not checked: its kind holds a character that no kind can"
	default:
		return
	}
	out.Add(report.Warning, "kind", describeSkipped(obj), message)
}

func describeSkipped(obj manifest.Object) report.Object {
	var p parts
	_ = utiljson.Unmarshal(obj.JSON, &p) // the name is only a courtesy
	return report.Object{
		Kind: cmp.Or(obj.Kind, "Object"), Namespace: p.Metadata.Namespace, Name: cmp.Or(p.Metadata.Name, unnamed), File: obj.File, Line: obj.Line, Template: obj.Template,
	}
}

// noteUnrendered says once what has to be rendered first, and counts the files that gave no object.
func (w *World) noteUnrendered(in manifest.Input, out *report.Findings) {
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
			"the objects in an OpenShift Template are not checked; render it first, as in oc process --local -f FILE | hostwarden check -", templates[1:]...)
	}
}

// isTemplateOfOurs reports whether an object is an OpenShift Template that holds a kind that we read.
func (w *World) isTemplateOfOurs(obj manifest.Object) bool {
	if obj.Kind != "Template" || obj.APIVersion != "template.openshift.io/v1" && obj.APIVersion != "v1" {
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
