// Package pathtoken owns the token in the webhooks' paths, by which a replica tells an API server from any other
// caller. A Keeper writes tokens into our webhook configurations, and a Gate accepts what the configurations name.
package pathtoken

import (
	"crypto/x509"
	"encoding/json"
	"net"
	"net/url"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/informers"
)

// annotation holds a configuration's expiries as JSON, so that a replica that has just started knows the previous path too.
const annotation = "hostwarden.io/paths"

// Options are what a Keeper and a Gate must agree on.
type Options struct {
	// Namespace is that of our Pods, and ConfigName the name of our two webhook configurations.
	Namespace, ConfigName string
	// Hosts are the names and addresses in our certificate. No webhook that dials another can reach us.
	Hosts []string
	// Period is how long one token is used. An API server before 1.36 keeps a transport for every URL that it has called.
	Period time.Duration
}

// grace is how long a path is accepted after its configuration has dropped it, since API servers lag.
func (o Options) grace() time.Duration { return min(time.Minute, o.Period/2) }

// config is what a validating and a mutating webhook configuration say about whom they call.
type config struct {
	metav1.ObjectMeta `json:"metadata"`
	Webhooks          []webhook `json:"webhooks"`
}

type webhook struct {
	Name         string       `json:"name"`
	ClientConfig clientConfig `json:"clientConfig"`
}

type clientConfig struct {
	URL     string   `json:"url,omitempty"`
	Service *service `json:"service,omitempty"`
}

type service struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Path      string `json:"path"`
}

func configResources(client *informers.Client) []informers.Resource[config] {
	version := admissionregistrationv1.SchemeGroupVersion
	return []informers.Resource[config]{
		informers.NewResource[config](client, version.WithResource("validatingwebhookconfigurations")),
		informers.NewResource[config](client, version.WithResource("mutatingwebhookconfigurations")),
	}
}

// expiries says until when each path that a Keeper has written or replaced is accepted, even if no webhook names it.
type expiries map[string]time.Time

func (c *config) expiries() expiries {
	var stored expiries
	if json.Unmarshal([]byte(c.Annotations[annotation]), &stored) != nil {
		return nil
	}
	return stored
}

func (e expiries) extend(path string, until time.Time) {
	if until.After(e[path]) {
		e[path] = until
	}
}

// within returns those that have not passed, each cut to the grace from now.
func (e expiries) within(now time.Time, grace time.Duration) expiries {
	left := expiries{}
	for path, until := range e {
		if now.Before(until) {
			left[path] = now.Add(min(until.Sub(now), grace))
		}
	}
	return left
}

// pathOf returns the path at which a webhook calls one of our routes, or "" if it calls something else.
func (o Options) pathOf(hook webhook) string {
	var host, path string
	if to := hook.ClientConfig.Service; to != nil {
		host, path = to.Name+"."+to.Namespace+".svc", to.Path
	} else if to, err := url.Parse(hook.ClientConfig.URL); err == nil {
		host, path = to.Hostname(), to.Path
	}
	var ours x509.Certificate
	for _, name := range o.Hosts {
		if ip := net.ParseIP(name); ip != nil {
			ours.IPAddresses = append(ours.IPAddresses, ip)
		} else {
			ours.DNSNames = append(ours.DNSNames, name)
		}
	}
	if routeOf(path) == "" || ours.VerifyHostname(host) != nil {
		return ""
	}
	return path
}

func routes() []string { return []string{"/v1/validate", "/v1/mutate", "/v1/budget"} }

// routeOf returns a path without its token, or "" if it is none of ours.
func routeOf(path string) string {
	for _, route := range routes() {
		if strings.HasPrefix(path+"/", route+"/") {
			return route
		}
	}
	return ""
}

func isPlain(path string) bool { return routeOf(path) == path }
