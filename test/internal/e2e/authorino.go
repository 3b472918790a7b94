package e2e

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

// ReportConfig writes an AuthConfig's status as Authorino would.
func (s *Suite) ReportConfig(ctx context.Context, config *unstructured.Unstructured, ready bool, reason string, hosts []string) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": config.GetResourceVersion()}, "status": map[string]any{
		"conditions": []map[string]any{{"type": "Ready", "status": map[bool]string{true: "True", false: "False"}[ready], "reason": reason}},
		"summary": map[string]any{
			"ready": ready, "hostsReady": append([]string{}, hosts...), "numHostsReady": "", "festivalWristbandEnabled": false,
			"numAuthorizationPolicies": 0, "numIdentitySources": 1, "numMetadataSources": 0, "numResponseItems": 0,
		},
	}})
	if err == nil {
		_, err = cluster.ResourceOf(s.Dynamic, config).Patch(ctx, config.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	return err
}

// ReportReady reports every host of an AuthConfig ready, unless its status says so.
func (s *Suite) ReportReady(ctx context.Context, config *unstructured.Unstructured) error {
	hosts, _, _ := unstructured.NestedStringSlice(config.Object, "spec", "hosts")
	ready, _, _ := unstructured.NestedStringSlice(config.Object, "status", "summary", "hostsReady")
	if slices.Equal(hosts, ready) {
		return nil
	}
	return s.ReportConfig(ctx, config, true, "Reconciled", hosts)
}

// PlayAuthorino reports every host of every AuthConfig ready, once before it returns and then until the test ends.
func (s *Suite) PlayAuthorino(t *testing.T) {
	round := func(ctx context.Context) {
		list, err := s.Dynamic.Resource(generated.Config.Resource()).List(ctx, metav1.ListOptions{})
		for i := 0; err == nil && i < len(list.Items); i++ {
			_ = s.ReportReady(ctx, &list.Items[i]) // the next round tries again
		}
	}
	round(t.Context())
	var wg sync.WaitGroup
	t.Cleanup(wg.Wait)
	wg.Go(func() { wait.UntilWithContext(t.Context(), round, 50*time.Millisecond) })
}
