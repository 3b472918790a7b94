package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/trace"
)

// fqdnRule: an object may not gain a key that another namespace holds or has reserved, nor an HTTPProxy
// one that another HTTPProxy does, short of a handover. An object that gains no key always passes, so
// that duplicates from before hostwarden stay editable. A namespace that is only warned is refused only
// the keys of an enforced one.
type fqdnRule struct{ hostRules }

func (r fqdnRule) check(ctx context.Context, req *request[hosts.Object]) Verdict {
	o := req.object
	keys := r.rules.Keys(o)
	if len(keys) == 0 {
		return admit("no virtual host")
	}
	want := hosts.Want{Object: o, Keys: r.rules.Gained(req.old, o), Create: req.old == nil, DryRun: req.dryRun()}
	if req.old != nil {
		want.OldVersion = req.old.ResourceVersion
	}
	v := admit("keeps its host")
	if len(want.Keys) > 0 {
		v = r.take(ctx, want)
	}
	// The warnings look every host up, which a namespace that is past its budget could make costly.
	if v.Refusal == nil && r.registry.Spent(o.Namespace) <= hosts.Budget {
		if v.Warnings == nil {
			v.Warnings = r.duplicateWarnings(o, keys)
		}
		if warning := r.rules.SamePath(o, keys, r.rules.Cluster.Index()); warning != "" {
			v.Warnings = append(v.Warnings, warning)
		}
	}
	if o.Handover != "" && !isObjectID(o.Handover) {
		v.Warnings = append(v.Warnings,
			fmt.Sprintf("annotation %s names no %s; write name or namespace/name", index.HandoverAnnotation, o.Kind))
	}
	return v
}

func isObjectID(id string) bool {
	namespace, name, _ := strings.Cut(id, "/")
	return validation.IsDNS1123Label(namespace) == nil && validation.IsDNS1123Subdomain(name) == nil
}

// duplicateWarnings is for the first key that the object has as a duplicate.
func (r fqdnRule) duplicateWarnings(o *hosts.Object, keys []hosts.Key) []string {
	switch outcome := r.rules.Judge(hosts.Want{Object: o, Keys: keys, Strict: true}, r.rules.Cluster.Index()); {
	case outcome.Partner != nil:
		return []string{outcome.Key.HandedOver(o, outcome.Partner)}
	case len(outcome.Holders) == 1 && hosts.HandsOver(o, outcome.Holders[0]):
		return []string{outcome.Key.HandedOver(o, outcome.Holders[0])}
	case outcome.Holders != nil:
		return []string{r.rules.SharedWith(outcome.Key, o, outcome.Holders)}
	}
	return nil
}

func (r fqdnRule) take(ctx context.Context, want hosts.Want) Verdict {
	o := want.Object
	lenient := r.namespaces.WarnOnly(ctx, o.Namespace)
	strict := want
	want.Lenient = lenient
	outcome, err := r.registry.Reserve(ctx, want)
	trace.Report(ctx, outcome)
	switch {
	case errors.Is(err, hosts.ErrTooManyPending):
		return slowDown("cannot reserve %s: %v", want.Keys[0], err)
	case err != nil:
		return retryLater("cannot reserve %s: %v", want.Keys[0], err)
	case outcome.Exists && r.warnOnly:
		return admit("the API server will refuse it, since it exists")
	case outcome.Exists:
		// We cannot let it through to the API server's own check: its namesake might go meanwhile.
		return refusal(http.StatusConflict, metav1.StatusReasonAlreadyExists,
			fmt.Sprintf("%s %q already exists", o.Kind.Resource().GroupResource(), o.Name))
	case outcome.Holders != nil:
		return refuse("%s", r.heldBy(o, outcome))
	case outcome.Pending != nil:
		return refuse("%s is reserved for %s, which was admitted but is not stored yet; "+
			"choose another host, or try again when the reservation ends in %s",
			outcome.Key, outcome.Pending, max(outcome.Remaining, 0).Truncate(time.Second)+time.Second)
	case lenient:
		outcome = r.rules.Judge(strict, r.rules.Cluster.Index())
	}
	switch {
	case outcome.Holders != nil:
		return warn("%s%s", wouldRefuse, r.heldBy(o, outcome))
	case outcome.Partner != nil:
		return warn("%s", outcome.Key.HandedOver(o, outcome.Partner))
	}
	return admit("the host is free")
}

// heldBy adds a way out for a second HTTPProxy, for a team in its own way, and for one that has tried a handover
// that cannot work.
func (r fqdnRule) heldBy(o *hosts.Object, outcome hosts.Outcome) string {
	message := fmt.Sprintf("%s is held by %s; ", outcome.Key.Of(o), hosts.Name(outcome.Holders))
	if removal := r.rules.Removal(outcome.Key, append([]*hosts.Object{o}, outcome.Holders...)); removal != "" {
		return message + removal
	}
	message += "choose another host, or remove it there first"
	switch holder := outcome.Holders[0]; {
	case holder.Namespace == o.Namespace && len(outcome.Holders) == 1:
		message += fmt.Sprintf(`; for a rename or a swap, give this one the annotation "%s: %s"`, index.HandoverAnnotation, holder.Name)
	case holder.Namespace != o.Namespace && o.Handover == holder.ID():
		message += fmt.Sprintf(`; across namespaces it is the holder that needs the annotation "%s: %s"`, index.HandoverAnnotation, o.ID())
	}
	isProxy := func(o *hosts.Object) bool { return o.Kind == hosts.HTTPProxy }
	if isProxy(o) && slices.ContainsFunc(outcome.Holders, isProxy) {
		message += "; to split the host, drop virtualhost here and list this one in the holder's includes"
	}
	return message
}
