// Package snapshot owns the command snapshot, which prints what the other commands need of a cluster.
//
// It holds no secret because it keeps only the fields that hostwarden reads, and not because it knows
// which others may hold one.
package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// fields is a JSON object whose values are not read yet.
type fields = map[string]json.RawMessage

// Run reads the cluster. settings are the installed ones.
func Run(ctx context.Context, src offline.Source, settings options.Settings) *report.Snapshot {
	out := &report.Snapshot{Header: report.Header{Command: "snapshot"}}
	objects := map[offline.Identity]json.RawMessage{}
	described := offline.Described{Settings: settings}
	src.Picture(&out.Header, func(l *offline.Loader) {
		w := l.World
		w.Listen = func(id offline.Identity, data []byte) { objects[id] = cutDown(w, id.Kind, data) }
		if w.Rules.Has(options.FQDN) {
			l.LoadHosts(ctx)
		}
		if w.Rules.Has(options.Auth) {
			l.LoadAuth(ctx, true)
			described.AuthConfigSchema = l.LoadSchema(ctx)
		}
		for _, k := range []offline.Kind{offline.NamespaceKind, offline.IngressClassKind} {
			if w.Reads(k) {
				l.LoadOptional(ctx, k)
			}
		}
	})
	// Whoever uses a snapshot takes it for whole.
	for _, note := range out.NotChecked {
		if note.Cause == report.Forbidden {
			out.Errors = append(out.Errors, report.Error{Message: "a snapshot needs " + note.String()})
		}
	}
	if len(out.Errors) > 0 {
		return out
	}
	out.Objects = append(out.Objects, described.Manifest())
	for _, id := range slices.SortedFunc(maps.Keys(objects), func(a, b offline.Identity) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}) {
		out.Objects = append(out.Objects, objects[id])
	}
	return out
}

// cutDown returns what the commands read of an object.
func cutDown(w *offline.World, k offline.Kind, data []byte) json.RawMessage {
	var whole struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     json.RawMessage   `json:"spec"`
		Status   json.RawMessage   `json:"status"`
	}
	_ = utiljson.Unmarshal(data, &whole) // the world has decoded it
	kept, annotations := fields{}, []string{networkingv1.AnnotationIsDefaultIngressClass}
	switch holder := hosts.Kind(k); {
	case slices.Contains(hosts.Kinds(), holder):
		kept, annotations = spec.FieldsOf(masked(data, w.FieldsRead(holder, data))), holder.Describe().Annotations()
	case k == offline.PolicyKind:
		kept = fields{"spec": withoutSchemes(whole.Spec), "status": withoutSchemes(whole.Status)}
	case k == offline.GrantKind:
		kept["spec"] = whole.Spec
	case k == index.GatewayClassKind:
		kept["spec"] = offline.Encode(fields{"controllerName": spec.FieldsOf(whole.Spec)["controllerName"]})
	}
	maps.DeleteFunc(kept, func(_ string, value json.RawMessage) bool { return value == nil })
	meta := whole.Metadata
	maps.DeleteFunc(meta.Annotations, func(key, _ string) bool {
		return !strings.HasPrefix(key, "hostwarden.io/") && !slices.Contains(annotations, key)
	})
	kept["metadata"] = offline.Encode(metav1.ObjectMeta{
		Namespace: meta.Namespace, Name: meta.Name, Labels: meta.Labels, Annotations: meta.Annotations,
		Generation: meta.Generation, CreationTimestamp: meta.CreationTimestamp, DeletionTimestamp: meta.DeletionTimestamp,
		// No object has this version, so the API server refuses the stump in place of the real object.
		ResourceVersion: "1",
	})
	kept["apiVersion"], kept["kind"] = offline.Encode(w.APIVersion(k)), offline.Encode(hosts.Kind(k).APIKind())
	return offline.Encode(kept)
}

// masked returns the parts of a JSON value that some mask has too.
func masked(value json.RawMessage, masks []json.RawMessage) json.RawMessage {
	switch value[0] {
	case '{':
		below := map[string][]json.RawMessage{}
		for _, mask := range masks {
			for name, part := range spec.FieldsOf(mask) {
				below[name] = append(below[name], part)
			}
		}
		kept := fields{}
		for name, part := range spec.FieldsOf(value) {
			if below[name] != nil {
				kept[name] = masked(part, below[name])
			}
		}
		return offline.Encode(kept)
	case '[':
		items := spec.ItemsOf(value)
		below := make([][]json.RawMessage, len(items))
		for _, mask := range masks {
			parts := spec.ItemsOf(mask)
			for i := range min(len(parts), len(items)) {
				below[i] = append(below[i], parts[i])
			}
		}
		for i := range items {
			items[i] = masked(items[i], below[i])
		}
		return offline.Encode(items)
	}
	return value
}
