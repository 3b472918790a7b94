package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/index"
)

// fqdnRule: an HTTPProxy may not take a key that another holds or has reserved. One that keeps its
// key always passes, so that duplicates from before hostwarden stay editable.
type fqdnRule struct {
	classes index.Classes
	hosts   Hosts
}

func (r fqdnRule) check(ctx context.Context, req *request[index.Proxy]) Verdict {
	if err := r.hosts.Await(ctx); err != nil {
		return retryLater("hostwarden is not ready: %v", err)
	}
	switch key := r.classes.KeyOf(req.object); {
	case key == index.Key{}:
		return admit("no virtual host")
	case key != r.classes.KeyOf(req.old):
		return r.take(ctx, req, key)
	default:
		if rivals := r.classes.Rivals(req.object, r.hosts.ByFQDN(key.FQDN)); len(rivals) > 0 {
			return warn("%s", key.SharedWith(rivals))
		}
		return admit("keeps its host")
	}
}

func (r fqdnRule) take(ctx context.Context, req *request[index.Proxy], key index.Key) Verdict {
	if len(key.FQDN) > validation.DNS1123SubdomainMaxLength {
		return refuse("spec.virtualhost.fqdn has %d characters, and a host name at most %d; shorten it",
			len(key.FQDN), validation.DNS1123SubdomainMaxLength)
	}
	want := index.Want{Proxy: req.object, DryRun: req.dryRun()}
	if req.old != nil {
		want.OldVersion = req.old.ResourceVersion
	}
	obstacle, err := r.hosts.Reserve(ctx, want)
	full := errors.Is(err, index.ErrTooManyPending)
	switch {
	case err == nil && obstacle == nil:
		return admit("the host is free")
	case (err == nil || full) && r.createdTwice(req, key):
		// We cannot let it through to the API server's own check: its namesake might go meanwhile.
		return refusal(http.StatusConflict, metav1.StatusReasonAlreadyExists,
			fmt.Sprintf("%s %q already exists", index.ProxyResource().GroupResource(), req.object.Name))
	case full:
		return slowDown("cannot reserve %s: %v", key, err)
	case err != nil:
		return retryLater("cannot reserve %s: %v", key, err)
	case obstacle.Holder != nil:
		return refuse("%s is held by HTTPProxy %s; choose another host, or remove it there first", key, obstacle.Holder.ID())
	default:
		return refuse("%s is reserved for HTTPProxy %s, which was admitted but is not stored yet; choose another host, or try again when the reservation ends in %s",
			key, obstacle.Pending.ID(), max(obstacle.Remaining, 0).Truncate(time.Second)+time.Second)
	}
}

func (r fqdnRule) createdTwice(req *request[index.Proxy], key index.Key) bool {
	return req.old == nil && slices.ContainsFunc(r.hosts.ByFQDN(key.FQDN), func(p *index.Proxy) bool {
		return p.SameName(&req.object.Meta) && r.classes.KeyOf(p) == key
	})
}
