// Package options owns the flags that configure hostwarden, and their validation. Each Bind function
// declares flags and returns what turns them, once parsed, into checked values.
package options

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"
)

// Feature is one of hostwarden's jobs.
type Feature string

// The values of --features.
const (
	FQDN          Feature = "fqdn"
	Auth          Feature = "auth"
	SourceSecrets Feature = "source-secrets"
)

// Rules is what decides verdicts, in the server and in the commands that predict it.
type Rules struct {
	Features []Feature
	// PlatformNamespaces are those of the team that runs the cluster, sorted. They count for the fqdn and the auth job.
	PlatformNamespaces []string
	HostRules
	AuthRules
	SecretRules
}

// Has reports whether a job is turned on.
func (r Rules) Has(feature Feature) bool { return slices.Contains(r.Features, feature) }

// BindRules declares the flags behind Rules.
func BindRules(flags *flag.FlagSet) func() (Rules, error) {
	features := flags.String("features", "fqdn,auth,source-secrets", "the `jobs` to do")
	platform := flags.String("platform-namespaces", "", "the `namespaces` of the platform team, which may act on every team's hosts")
	hosts, auth, secrets := bindHostRules(flags), bindAuthRules(flags), bindSecretRules(flags)
	return func() (r Rules, err error) {
		r.Features, err = parseFeatures(*features)
		if err != nil {
			return r, flagError("features", err)
		}
		r.PlatformNamespaces, err = parsePlatformNamespaces(*platform)
		if err != nil {
			return r, flagError("platform-namespaces", err)
		}
		r.HostRules, err = hosts()
		if err != nil {
			return r, err
		}
		r.AuthRules, err = auth()
		if err != nil {
			return r, err
		}
		r.SecretRules, err = secrets()
		return r, err
	}
}

// BindLogging declares klog's -v and --vmodule, and none of its flags for log files.
func BindLogging(flags *flag.FlagSet) {
	all := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(all)
	flags.Var(all.Lookup("v").Value, "v", "the log `level`: 2 adds denials and writes, 4 every decision, 6 API requests")
	flags.Var(all.Lookup("vmodule").Value, "vmodule", "log `levels` by source file, such as handler=4")
}

func parseFeatures(list string) ([]Feature, error) {
	var features []Feature
	for _, name := range splitList(list) {
		feature := Feature(name)
		if feature != FQDN && feature != Auth && feature != SourceSecrets {
			return nil, fmt.Errorf("%q is unknown; choose from %s, %s and %s", name, FQDN, Auth, SourceSecrets)
		}
		if !slices.Contains(features, feature) {
			features = append(features, feature)
		}
	}
	if features == nil {
		return nil, errors.New("name at least one job")
	}
	return features, nil
}

func parsePlatformNamespaces(list string) ([]string, error) {
	names := splitList(list)
	for _, name := range names {
		if validation.IsDNS1123Label(name) != nil {
			return nil, fmt.Errorf("%q is not the name of a namespace; separate names with commas", name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func splitList(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func oneOf(name, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return flagError(name, fmt.Errorf("%q is unknown; use %s", value, strings.Join(allowed, " or ")))
}

func flagError(name string, cause error) error { return fmt.Errorf("--%s: %w", name, cause) }
