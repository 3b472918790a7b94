package webhook

import (
	"context"
	"fmt"
	"strings"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// classRule: an HTTPProxy must have one of the allowed ingress classes. An update that changes
// neither spec nor class passes, so that an object in a retired class can lose its finalizer.
type classRule struct{ hostRules }

func (r classRule) check(ctx context.Context, req *request[hosts.Object]) Verdict {
	var v Verdict
	switch o := req.object; {
	case !o.Kind.Describe().Exclusive, !r.rules.Enforces(o.Kind), r.rules.Classes.Allows(o.Class):
	case req.old != nil && req.old.Class == o.Class && req.sameSpec():
		v = admit("neither spec nor class changes")
	case o.Class == "":
		v = r.refuseUnlessWarned(ctx, o.Namespace, "the ingress class is not set; set spec.ingressClassName to one of: "+r.allowed())
	default:
		v = r.refuseUnlessWarned(ctx, o.Namespace, fmt.Sprintf("ingress class %q is not allowed; use one of: %s", o.Class, r.allowed()))
	}
	v.Warnings = append(v.Warnings, req.object.Warnings()...)
	return v
}

func (r classRule) allowed() string { return strings.Join(r.rules.Classes.Names(), ", ") }
