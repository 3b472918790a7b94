package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

var (
	authPolicies          = schema.GroupVersionResource{Group: "hostwarden.io", Version: "v1alpha1", Resource: "authpolicies"}
	authConfigs           = schema.GroupVersionResource{Group: "authorino.kuadrant.io", Version: "v1beta3", Resource: "authconfigs"}
	authorizationPolicies = schema.GroupVersionResource{Group: "security.istio.io", Version: "v1", Resource: "authorizationpolicies"}
	envoyFilters          = schema.GroupVersionResource{Group: "networking.istio.io", Version: "v1alpha3", Resource: "envoyfilters"}
	gatewayAPI            = schema.GroupVersion{Group: "gateway.networking.k8s.io", Version: "v1"}
)

// quietPeriod outlasts the 100 ms for which istiod and Contour hold a change back.
const quietPeriod = 250 * time.Millisecond

type condition struct {
	Type, Status, Reason string
	ObservedGeneration   int64
}

// Settle waits until every program has acted on all that is stored, and then nothing has changed for a moment. It starts
// the proxy of each new Gateway.
func (s *Stack) Settle(ctx context.Context) error {
	gateways, err := s.list(ctx, gatewayAPI.WithResource("gateways"))
	for _, gateway := range gateways {
		err = errors.Join(err, s.startProxy(ctx, gateway))
	}
	if err != nil {
		return err
	}
	var last string
	var since time.Time
	return poll(ctx, 2*time.Minute, func() error {
		started := time.Now()
		now, err := s.progress(ctx)
		if err != nil || now != last {
			last, since = now, time.Now()
		}
		if err == nil && started.Sub(since) < quietPeriod {
			return errors.New("the objects or the proxies keep changing")
		}
		return err
	})
}

// progress returns a text that changes whenever a program acts. It fails while one has work left.
func (s *Stack) progress(ctx context.Context) (string, error) {
	if s.running() && s.Hostwarden.Sum("hostwarden_queue_depth") > 0 {
		return "", errors.New("hostwarden has work in its queues")
	}
	objects, err := s.list(ctx, gatewayAPI.WithResource("httproutes"), gatewayAPI.WithResource("grpcroutes"),
		authPolicies, authConfigs, authorizationPolicies, envoyFilters)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, obj := range objects {
		if err := s.checkStatus(obj); err != nil {
			return "", err
		}
		fmt.Fprintln(&text, obj.GetUID(), obj.GetResourceVersion())
	}
	if err := errors.Join(s.checkAuthorino(), s.checkIstiod(objects)); err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(s.envoys)) {
		updates, err := s.envoys[name].progress()
		if err != nil {
			return "", err
		}
		text.WriteString(updates)
	}
	return text.String(), nil
}

// running reports whether a replica of hostwarden runs.
func (s *Stack) running() bool {
	return s.Hostwarden != nil && slices.ContainsFunc(s.Hostwarden.Replicas, func(r *cluster.Replica) bool {
		return r.Process != nil && !r.Exited()
	})
}

func (s *Stack) startProxy(ctx context.Context, obj *unstructured.Unstructured) error {
	if s.envoys[nameOf(obj)] != nil {
		return nil
	}
	switch read(obj).Spec.GatewayClassName {
	case "istio":
		return s.startIstioProxy(ctx, obj)
	case "contour":
		return s.startContour(ctx, obj)
	}
	return nil
}

// checkStatus fails if an object's controller has yet to report on it.
func (s *Stack) checkStatus(obj *unstructured.Unstructured) error {
	isCurrent := func(c condition) bool { return c.ObservedGeneration == obj.GetGeneration() }
	reported := true
	switch obj.GetKind() {
	case "AuthPolicy":
		reported = !s.running() || slices.ContainsFunc(read(obj).Status.Conditions, isCurrent)
	case "HTTPRoute", "GRPCRoute":
		route := read(obj)
		reported = !slices.ContainsFunc(route.Spec.ParentRefs, func(ref reference) bool { return s.envoys[ref.from(obj)] != nil })
		for _, parent := range route.Status.Parents {
			reported = reported || slices.ContainsFunc(parent.Conditions, isCurrent)
		}
	}
	if !reported {
		return fmt.Errorf("%s has no status for its generation", ID(obj))
	}
	return nil
}

// checkAuthorino goes by the work that is running, since the queues keep an AuthConfig that cannot be loaded.
func (s *Stack) checkAuthorino() error {
	if s.AuthorinoExited() {
		return nil
	}
	text, err := page(s.authorinoMetrics, "/metrics")
	if cluster.ParseMetrics(string(text)).Sum("controller_runtime_active_workers") > 0 {
		return errors.New("an AuthConfig is being loaded")
	}
	return err
}

// checkIstiod fails until istiod has the stored version of each object of its own, and each Envoy has answered its last push.
func (s *Stack) checkIstiod(objects []*unstructured.Unstructured) error {
	var configs []metav1.PartialObjectMetadata
	var proxies []struct {
		Proxy     string
		Resources map[string]struct{ Sent, Acked, LastError string }
	}
	if err := errors.Join(s.askIstiod("/debug/configz", &configs), s.askIstiod("/debug/syncz", &proxies)); err != nil {
		return err
	}
	isIstios := func(kind string) bool { return kind == "AuthorizationPolicy" || kind == "EnvoyFilter" }
	known, stored := map[string]string{}, map[string]string{}
	for _, config := range configs {
		if isIstios(config.Kind) {
			known[config.Kind+" "+config.Namespace+"/"+config.Name] = config.ResourceVersion
		}
	}
	for _, obj := range objects {
		if isIstios(obj.GetKind()) {
			stored[ID(obj)] = obj.GetResourceVersion()
		}
	}
	if !maps.Equal(known, stored) {
		return fmt.Errorf("istiod has %v, and not yet %v", known, stored)
	}
	for _, proxy := range proxies {
		for kind, push := range proxy.Resources {
			if push.Sent != push.Acked && push.LastError == "" {
				return fmt.Errorf("%s has not answered a push of %s", proxy.Proxy, kind)
			}
		}
	}
	return nil
}

// list takes a resource that is not installed for an empty one.
func (s *Stack) list(ctx context.Context, resources ...schema.GroupVersionResource) (objects []*unstructured.Unstructured, err error) {
	for _, resource := range resources {
		list, err := s.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		for i := range list.Items {
			objects = append(objects, &list.Items[i])
		}
	}
	return objects, nil
}

// poll calls check until that passes, and returns its last error at the timeout. It rests for as long as a call has taken,
// so that looking never starves what it waits for.
func poll(ctx context.Context, timeout time.Duration, check func() error) error {
	for deadline := time.Now().Add(timeout); ; {
		started := time.Now()
		err := check()
		if err == nil || ctx.Err() != nil || started.After(deadline) {
			return err
		}
		time.Sleep(max(time.Since(started), 90*time.Millisecond))
	}
}
