package options

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// autoKinds is the value of --host-kinds that stands for whatever the Contours serve.
const autoKinds = "auto"

// HostRules is the fqdn job's part of Rules.
type HostRules struct {
	Classes hosts.Classes
	// HostKinds are the enforced kinds, in the order of hosts.Kinds.
	HostKinds []hosts.Kind
	// DenyUngranted refuses a host with no DomainGrant over it.
	DenyUngranted bool
	// WarnNamespaces is nil if there are none.
	WarnNamespaces labels.Selector
	competition    hosts.Rules
}

// Competition returns the rules by which objects compete for hosts. The caller gives them their Cluster.
func (r Rules) Competition() hosts.Rules {
	rules := r.competition
	rules.Kinds, rules.Classes, rules.Platform = r.HostKinds, r.Classes, r.PlatformNamespaces
	return rules
}

func bindHostRules(flags *flag.FlagSet) func() (HostRules, error) {
	classes := flags.String("ingress-classes", "contour", "the allowed `classes`: a,b are two Contours, and a+b is one that serves both")
	defaultClass := flags.String("default-ingress-class", "",
		"the `class` of an HTTPProxy that names none; if empty, such a one is refused")
	uniqueness := flags.String("uniqueness", "class", "the `scope` in which a host is unique: class or cluster")
	kinds := flags.String("host-kinds", autoKinds,
		"the `kinds` whose hosts are kept unique: auto for what the Contours serve, or some of "+kindNames())
	gateways := flags.String("contour-gateways", "", "the `Gateways` that a Contour serves, each as namespace/name=class")
	routeDomains := flags.String("route-domains", "", "the `domains` under which OpenShift generates the hosts of Routes")
	ungranted := flags.String("ungranted-hosts", "allow", "the `verdict` on a host with no DomainGrant over it: allow or deny")
	warn := flags.String("warn-namespaces", "",
		"a label `selector` of the namespaces that the fqdn job only warns, unless they take a host from one of the others")
	return func() (r HostRules, err error) {
		r.Classes, err = hosts.ParseClasses(*classes)
		if err != nil {
			return r, flagError("ingress-classes", err)
		}
		r.Classes, err = r.Classes.WithDefault(*defaultClass)
		if err != nil {
			return r, flagError("default-ingress-class", err)
		}
		if *uniqueness == "cluster" {
			r.Classes = r.Classes.ClusterWide()
		}
		c := &r.competition
		c.Gateways, err = parseContourGateways(*gateways, r.Classes)
		if err != nil {
			return r, flagError("contour-gateways", err)
		}
		c.ContoursOnly = strings.TrimSpace(*kinds) == autoKinds
		if c.ContoursOnly {
			r.HostKinds = hosts.ContourKinds(len(c.Gateways) > 0)
		} else {
			r.HostKinds, err = parseHostKinds(*kinds)
		}
		if err != nil {
			return r, flagError("host-kinds", err)
		}
		c.RouteDomains, err = parseRouteDomains(*routeDomains)
		if err != nil {
			return r, flagError("route-domains", err)
		}
		if strings.TrimSpace(*warn) != "" {
			r.WarnNamespaces, err = labels.Parse(*warn)
			if err != nil {
				return r, flagError("warn-namespaces", err)
			}
		}
		r.DenyUngranted = *ungranted == "deny"
		return r, cmp.Or(oneOf("uniqueness", *uniqueness, "class", "cluster"), oneOf("ungranted-hosts", *ungranted, "allow", "deny"))
	}
}

func kindNames() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(hosts.EnforceableKinds()), "[]"), " ", ", ")
}

func parseRouteDomains(list string) ([]string, error) {
	domains := splitList(list)
	for _, domain := range domains {
		if validation.IsDNS1123Subdomain(domain) != nil {
			return nil, fmt.Errorf("%q is not a lower-case DNS name such as apps.example.com", domain)
		}
	}
	return domains, nil
}

func parseHostKinds(list string) ([]hosts.Kind, error) {
	names := splitList(list)
	if names == nil {
		return nil, errors.New("name at least one kind, or write " + autoKinds)
	}
	for _, name := range names {
		if !slices.Contains(hosts.EnforceableKinds(), hosts.Kind(name)) {
			return nil, fmt.Errorf("%q is unknown; write %s alone, or choose from %s", name, autoKinds, kindNames())
		}
	}
	return slices.DeleteFunc(hosts.EnforceableKinds(), func(kind hosts.Kind) bool { return !slices.Contains(names, string(kind)) }), nil
}

func parseContourGateways(list string, classes hosts.Classes) (map[string]string, error) {
	gateways := map[string]string{}
	for _, item := range splitList(list) {
		id, class, _ := strings.Cut(item, "=")
		switch namespace, name, _ := strings.Cut(id, "/"); {
		case validation.IsDNS1123Label(namespace) != nil || validation.IsDNS1123Subdomain(name) != nil || class == "":
			return nil, fmt.Errorf("%q is not of the form namespace/name=class", item)
		case !classes.Allows(class):
			return nil, fmt.Errorf("%q is not one of the ingress classes (%s)", class, strings.Join(classes.Names(), ", "))
		case gateways[id] != "":
			return nil, fmt.Errorf("the Gateway %s is named twice", id)
		}
		gateways[id] = class
	}
	return gateways, nil
}
