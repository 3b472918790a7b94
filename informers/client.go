package informers

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Client is a connection to one API server.
type Client struct {
	config *rest.Config
	rest   *rest.RESTClient
	// listWatchers has, as keys, the list and watch of each running informer.
	listWatchers sync.Map
	// shared has the informers that Shared has made, by sharedKey.
	shared sync.Map
	// watchEvents orders the beginnings and ends of all its watches.
	watchEvents atomic.Uint64

	mu sync.Mutex
	// denied holds the permissions whose latest use was refused.
	denied map[permission]struct{}
}

// LoadConfig reads a context of a kubeconfig, and its namespace. With no file it follows the usual
// loading rules and then tries the pod's service account; with no context it takes the current one.
func LoadConfig(kubeconfig, context string) (config *rest.Config, namespace string, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	loaded := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: context})
	config, err = loaded.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("found no cluster to read; set KUBECONFIG or --kubeconfig")
	} else if err != nil {
		return nil, "", fmt.Errorf("--kubeconfig: %w", err)
	}
	namespace, _, _ = loaded.Namespace() // it cannot fail for a context that has just loaded
	return config, namespace, nil
}

// NewClient returns a client with no rate limit of its own: a review waits for our requests, so they
// must not queue here. The API server's priority and fairness still applies.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.UserAgent = "hostwarden"
	config.DisableCompression = true

	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	raw := rest.CopyConfig(config)
	raw.GroupVersion = &schema.GroupVersion{Version: "v1"}
	raw.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	restClient, err := rest.RESTClientFor(raw)
	if err != nil {
		return nil, err
	}
	return &Client{config: config, rest: restClient, denied: map[permission]struct{}{}}, nil
}

// MissingPermissions describes, sorted, each permission whose latest use was refused.
func (c *Client) MissingPermissions() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var missing []string
	for p := range maps.Keys(c.denied) {
		missing = append(missing, p.String())
	}
	slices.Sort(missing)
	return missing
}

// permission leaves out the namespace, so that the set of them is bounded.
type permission struct {
	verb     string
	resource string
}

func (p permission) String() string {
	return fmt.Sprintf("missing permission: %s %s", p.verb, p.resource)
}

// permissionError is a refusal by the authorizer. It still is a Forbidden to apierrors.
type permissionError struct {
	permission
	cause error
}

func (e *permissionError) Error() string { return e.String() }
func (e *permissionError) Unwrap() error { return e.cause }

// IsMissingPermission reports whether the authorizer refused a request. Admission, a quota and a
// terminating namespace also answer Forbidden, and do not count.
func IsMissingPermission(err error) bool {
	_, ok := errors.AsType[*permissionError](err)
	return ok
}

// note records how a use of a permission went, and turns a refusal into an error that names it.
func (c *Client) note(p permission, err error) error {
	var status apierrors.APIStatus
	if err != nil && !errors.As(err, &status) {
		return err // it never reached the authorizer
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot "+p.verb+" resource") {
		c.denied[p] = struct{}{}
		return &permissionError{p, err}
	}
	delete(c.denied, p)
	return err
}
