package hosts

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Ingress holds the hosts of its rules and certificates, and those that ingress-nginx adds. Controllers
// disagree on which class counts, so it holds them in every class that it names.
const Ingress Kind = "Ingress"

const (
	nginxPrefix     = "nginx.ingress.kubernetes.io/"
	aliasAnnotation = nginxPrefix + "server-alias"
	wwwAnnotation   = nginxPrefix + "from-to-www-redirect"
	// These two act as wholeHostAnnotations do if they are true.
	regexAnnotation       = nginxPrefix + "use-regex"
	passthroughAnnotation = nginxPrefix + "ssl-passthrough"

	// With any of these, cert-manager asks for a certificate for all of spec.tls[].hosts.
	issuerAnnotation        = "cert-manager.io/issuer"
	clusterIssuerAnnotation = "cert-manager.io/cluster-issuer"
	acmeAnnotation          = "kubernetes.io/tls-acme"
)

var (
	// With one of these, ingress-nginx reads every path of the host as a pattern, or can route past them.
	wholeHostAnnotations = []string{nginxPrefix + "rewrite-target", nginxPrefix + "server-snippet", nginxPrefix + "configuration-snippet"}
	// ingress-nginx applies these to the host, whichever Ingress has them.
	hostSettingAnnotations = append([]string{
		aliasAnnotation, wwwAnnotation, nginxPrefix + "app-root", nginxPrefix + "auth-tls-secret", nginxPrefix + "proxy-ssl-secret",
		nginxPrefix + "ssl-ciphers", nginxPrefix + "ssl-prefer-server-ciphers",
	}, dnsTargetAnnotations...)
)

func ingress() Description {
	return Description{
		Kind:          Ingress,
		Plural:        "Ingresses",
		Resource:      networkingv1.SchemeGroupVersion.WithResource("ingresses"),
		InClass:       true,
		ContourServes: true,
		BuiltIn:       true,
		annotations: slices.Concat(wholeHostAnnotations, hostSettingAnnotations, []string{
			contourClassAnnotation, ingressClassAnnotation, issuerAnnotation, clusterIssuerAnnotation, acmeAnnotation,
			regexAnnotation, passthroughAnnotation,
		}),
		read: readIngress,
	}
}

type wireIngress struct {
	Metadata index.WireMeta `json:"metadata"`
	Spec     struct {
		IngressClassName string    `json:"ingressClassName"`
		DefaultBackend   *struct{} `json:"defaultBackend"`
		Rules            []struct {
			Host string `json:"host"`
			HTTP struct {
				Paths []struct {
					Path     string `json:"path"`
					PathType string `json:"pathType"`
				} `json:"paths"`
			} `json:"http"`
		} `json:"rules"`
		TLS []struct {
			Hosts []string `json:"hosts"`
		} `json:"tls"`
	} `json:"spec"`
}

func readIngress(decode func(wire any) error, _ Rules) (*Object, error) {
	var wire wireIngress
	if err := decode(&wire); err != nil {
		return nil, err
	}
	annotations := wire.Metadata.Annotations
	var served []string
	for _, rule := range wire.Spec.Rules {
		served = append(served, rule.Host)
	}
	aliases, hasPattern := splitNames(annotations[aliasAnnotation])
	served = sortedSet(slices.Concat(served, wire.twins(served), aliases))
	held, wildcards := wire.certified(served)
	o := newObject(&wire.Metadata, Ingress, append(held, served...))
	if wildcards != nil {
		o.edit().certified = wildcards
	}
	wire.readPaths(o)
	if hasPattern {
		o.edit().unbounded = "annotation " + aliasAnnotation + " has a pattern, which may match any host"
	}
	used, ignored := classSettings(annotations, wire.Spec.IngressClassName)
	o.Class = used.class
	for _, setting := range ignored {
		o.Parents = append(o.Parents, newParent(classParent, "", setting.class))
	}
	o.Parents = sortedSet(o.Parents)
	o.solvesOrRedirects = o.reach == ownPaths && wire.onlySolves()
	return o, nil
}

// readPaths goes by Contour and ingress-nginx, which both try the longest path first.
func (w *wireIngress) readPaths(o *Object) {
	annotations := w.Metadata.Annotations
	o.reach = ownPaths
	if len(w.Spec.TLS) > 0 || w.Spec.DefaultBackend != nil || hasAny(annotations, hostSettingAnnotations) {
		o.reach = hostSettings
	}
	if hasAny(annotations, wholeHostAnnotations) || isTrue(annotations[regexAnnotation]) || isTrue(annotations[passthroughAnnotation]) {
		o.reach = wholeHost
	}
	var paths []hostPath
	for _, rule := range w.Spec.Rules {
		host := cmp.Or(rule.Host, index.AnyHost)
		for _, p := range rule.HTTP.Paths {
			path := cmp.Or(p.Path, "/")
			o.requirePlain(path)
			if bySegments := p.PathType == "Exact" || p.PathType == "Prefix" || strings.HasSuffix(path, "/"); !bySegments {
				path += domains.EveryPath
			}
			paths = append(paths, hostPath{host, path})
		}
	}
	o.setPaths(paths)
}

// certified returns the hosts of spec.tls, and apart those that are wildcards which the Ingress does not serve. Such a
// wildcard is not held if it only says which certificate a rule's host is to use.
func (w *wireIngress) certified(served []string) (held, wildcards []string) {
	for _, tls := range w.Spec.TLS {
		held = append(held, tls.Hosts...)
	}
	wildcards = sortedSet(lists.Where(held, func(name string) bool { return index.IsWildcard(name) && !contains(served, name) }))
	annotations := w.Metadata.Annotations
	asksForIt := hasAny(annotations, []string{issuerAnnotation, clusterIssuerAnnotation}) || isTrue(annotations[acmeAnnotation])
	if asksForIt || wildcards == nil || len(wildcards) > manyHosts {
		return held, wildcards
	}
	covering := sets.New[string]()
	for _, host := range served {
		covering.Insert(index.WiderHosts(host)...)
	}
	return slices.DeleteFunc(held, covering.Has), wildcards
}

// twins returns the hosts that ingress-nginx redirects to those of the rules.
func (w *wireIngress) twins(served []string) []string {
	if !isTrue(w.Metadata.Annotations[wwwAnnotation]) {
		return nil
	}
	var twins []string
	for _, host := range served {
		switch bare, hasWWW := strings.CutPrefix(host, "www."); {
		case hasWWW:
			twins = append(twins, bare)
		case host != "" && !index.IsWildcard(host):
			twins = append(twins, "www."+host)
		}
	}
	return twins
}

// onlySolves reports whether every rule is for ACME challenges.
func (w *wireIngress) onlySolves() bool {
	if len(w.Spec.Rules) == 0 {
		return false
	}
	for _, rule := range w.Spec.Rules {
		if len(rule.HTTP.Paths) == 0 {
			return false
		}
		for _, p := range rule.HTTP.Paths {
			if !index.IsChallengePath(p.Path) {
				return false
			}
		}
	}
	return true
}

func isTrue(annotation string) bool {
	value, err := strconv.ParseBool(strings.TrimSpace(annotation))
	return err == nil && value
}
