package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

const manyObjects, manyGrants = 10_000, 10_000

// memory measures a replica's peak, first among HTTPProxies alone and then among every kind that Contour serves.
func memory(b *bench) error {
	progress("  storing %d HTTPProxies", manyObjects)
	_, _, err := b.createMany(burstClients, manyObjects)
	if err := errors.Join(err, b.InstallCRDs(b.ctx, cluster.GRPCRoutes, cluster.TLSRoutes, cluster.DomainGrants)); err != nil {
		return err
	}
	if err := b.reportPeak("Peak memory with 10,000 HTTPProxies", 50, cluster.Options{}); err != nil {
		return err
	}
	for _, kind := range hosts.ContourKinds(true) {
		if kind == hosts.HTTPProxy {
			continue
		}
		progress("  storing %d of %s", manyObjects, kind)
		gvr := kind.Resource()
		path := "/apis/" + gvr.GroupVersion().String() + "/namespaces/default/" + gvr.Resource
		if err := b.post(path, 0, manyObjects, func(i int) *unstructured.Unstructured {
			name := fmt.Sprintf("%s-%06d", strings.ToLower(string(kind)), i)
			return cluster.Holder(string(kind), "default", name, name+".apps.example.com")
		}); err != nil {
			return err
		}
	}
	return b.reportPeak("The same with 10,000 of each of five kinds, and every job", 100, cluster.Options{Values: cluster.HostValues()})
}

// reportPeak measures over start-up and a round of reviews.
func (b *bench) reportPeak(measure string, most float64, opts cluster.Options) error {
	review, err := b.keepingReview(1)
	var peaks samples
	for round := 0; round < b.rounds && err == nil; round++ {
		err = b.with(opts, func(d *cluster.Deployment) error {
			_, _, err := b.review(d.Replicas[0], review)
			mib, peakErr := peakMiB(d.Replicas[0])
			peaks = append(peaks, mib)
			progress("  peak %.1f MiB", mib)
			return errors.Join(err, peakErr)
		})
	}
	if err == nil {
		b.report(measure, fmt.Sprintf("at most %.0f MiB", most), peaks.median() <= most, "%s MiB", peaks)
	}
	return err
}

func (b *bench) post(path string, from, to int, object func(i int) *unstructured.Unstructured) error {
	_, _, err := timed(burstClients, to-from, func(i int) error {
		body, _ := json.Marshal(object(from + i)) // plain maps cannot fail
		return b.request(http.MethodPost, path, body)
	})
	return err
}

func (b *bench) storeGrants(from, to int) error {
	return b.post("/apis/hostwarden.io/v1alpha1/domaingrants", from, to, func(i int) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "hostwarden.io/v1alpha1", "kind": "DomainGrant", "metadata": map[string]any{"name": fmt.Sprint("team-", i)},
			"spec": map[string]any{"domain": fmt.Sprintf("team-%d.example.org", i), "namespaces": []any{"default"}},
		}}
	})
}

// amongGrants measures a dry run of a new host under a grant, by turns on two replicas, of which one has
// its watch frozen at ten grants. The ledger is in memory, so that no request hides the cost of the grants.
func amongGrants(b *bench) error {
	if err := b.InstallCRDs(b.ctx, cluster.DomainGrants); err != nil {
		return err
	}
	const few = 10
	var review admissionv1.AdmissionReview
	if err := errors.Join(b.storeGrants(0, few), json.Unmarshal(e2e.CreateReview(cluster.Proxy("default", "trial", "contour", "www.team-0.example.org")), &review)); err != nil {
		return err
	}
	review.Request.DryRun = new(true)
	body, _ := json.Marshal(review) // it has just been decoded
	opts := cluster.Options{Replicas: 2, Proxied: true, Features: "fqdn", Args: []string{"--reservations=memory", "--ungranted-hosts=deny"}}
	return b.with(opts, func(d *cluster.Deployment) error {
		defer d.Replicas[0].API.Cut("domaingrants")()
		progress("  storing %d DomainGrants", manyGrants)
		if err := b.storeGrants(few, manyGrants); err != nil {
			return err
		}
		var processor [2]samples
		for turn := range 2 * b.rounds {
			i := (turn + 1) / 2 % 2 // each goes first in every other round
			r, want := d.Replicas[i], []float64{few, manyGrants}[i]
			if err := r.WaitFor(b.ctx, func() error {
				if cached := r.Metrics().Sum("hostwarden_cache_objects", "domaingrants"); cached != want {
					return fmt.Errorf("it has %v grants, want %v", cached, want)
				}
				return nil
			}); err != nil {
				return err
			}
			seconds, _, err := b.review(r, body)
			if processor[i] = append(processor[i], seconds); err != nil {
				return err
			}
		}
		ratio := processor[1].over(processor[0])
		b.report("Processor time for a new host among 10,000 DomainGrants", "no more than among 10, within 10%", ratio.median() <= 1.1,
			"%s times that among 10: %.0f µs against %.0f", ratio, 1e6*processor[1].median(), 1e6*processor[0].median())
		return nil
	})
}
