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

// hostOwners measures what grants and further kinds cost.
func hostOwners(b *bench) error {
	if err := b.InstallCRDs(b.ctx, cluster.GRPCRoutes, cluster.TLSRoutes, cluster.DomainGrants); err != nil {
		return err
	}
	progress("  storing %d objects of each kind", manyObjects)
	for _, kind := range hosts.ContourKinds(true) {
		gvr := kind.Resource()
		if err := b.post("/apis/"+gvr.GroupVersion().String()+"/namespaces/default/"+gvr.Resource, 0, manyObjects, func(i int) *unstructured.Unstructured {
			name := fmt.Sprintf("%s-%06d", strings.ToLower(string(kind)), i)
			return cluster.Holder(string(kind), "default", name, name+".apps.example.com")
		}); err != nil {
			return err
		}
	}
	peaks := map[string]samples{}
	for range b.rounds {
		for _, features := range []string{"fqdn", ""} {
			if err := b.with(cluster.Options{Features: features, Values: cluster.HostValues()}, func(d *cluster.Deployment) error {
				mib, err := peakMiB(d.Replicas[0])
				peaks[features] = append(peaks[features], mib)
				return err
			}); err != nil {
				return err
			}
		}
	}
	b.report("Peak memory of the `fqdn` job with 10,000 objects of each of the five kinds", "at most 80 MiB", peaks["fqdn"].median() <= 80, "%.1f MiB", peaks["fqdn"].median())
	b.report("The same with every job on, of which `auth` caches the routes too", "at most 80 MiB", peaks[""].median() <= 80, "%.1f MiB", peaks[""].median())
	return b.amongGrants()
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
func (b *bench) amongGrants() error {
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
