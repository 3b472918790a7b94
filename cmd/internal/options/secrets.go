package options

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/internal/sources"
)

// SecretRules is the source-secrets job's part of Rules.
type SecretRules struct {
	Sources sources.Scope
}

func bindSecretRules(flags *flag.FlagSet) func() (SecretRules, error) {
	kinds := flags.String("source-kinds", "BuildConfig,Build", "the `kinds` that get a source secret, of "+sourceKindNames())
	namespaces := flags.String("source-namespaces", "", "the only `namespaces` in which Secrets are read and chosen; if empty, all")
	return func() (r SecretRules, err error) {
		for _, name := range splitList(*kinds) {
			kind, err := ParseSourceKind(name)
			if err != nil {
				return r, flagError("source-kinds", err)
			}
			if !r.Sources.HasKind(kind.Name) {
				r.Sources.Kinds = append(r.Sources.Kinds, kind)
			}
		}
		if r.Sources.Kinds == nil {
			return r, flagError("source-kinds", errors.New("name at least one kind, or leave source-secrets out of --features"))
		}
		r.Sources.Namespaces = slices.Compact(slices.Sorted(slices.Values(splitList(*namespaces))))
		for _, namespace := range r.Sources.Namespaces {
			err = cmp.Or(err, named("source-namespaces", namespace, validation.IsDNS1123Label))
		}
		return r, err
	}
}

// ParseSourceKind reads the name of a kind that clones a repository.
func ParseSourceKind(name string) (sources.Kind, error) {
	kind, known := sources.KindNamed(name)
	if !known {
		return kind, fmt.Errorf("%q is unknown; choose from %s", name, sourceKindNames())
	}
	return kind, nil
}

func sourceKindNames() string {
	var names []string
	for _, kind := range sources.Kinds() {
		names = append(names, kind.Name)
	}
	return strings.Join(names, ", ")
}
