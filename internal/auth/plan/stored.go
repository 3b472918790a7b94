package plan

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
)

// Stored is the objects of the generated kinds that exist. It includes foreign ones, which may have one of our names.
type Stored struct {
	Objects map[generated.ID]*generated.Object
	// Definition is nil if the CRD of AuthPolicies is not known. No missing policy's objects are then removed.
	Definition *generated.Definition
	// NoFilters says why EnvoyFilters cannot be read, or is nil.
	NoFilters error

	// configs has each policy's AuthConfig.
	configs map[types.NamespacedName]*generated.Object
}

// NewStored returns an empty set.
func NewStored() *Stored {
	return &Stored{Objects: map[generated.ID]*generated.Object{}, configs: map[types.NamespacedName]*generated.Object{}}
}

// Put adds an object whose name is new.
func (s *Stored) Put(o *generated.Object) {
	s.Objects[o.ID()] = o
	if other := s.configs[o.Owner]; o.Kind == generated.Config && o.Owner.Name != "" && (other == nil || o.Supersedes(other)) {
		s.configs[o.Owner] = o
	}
}

// ConfigOf returns a policy's AuthConfig, or nil.
func (s *Stored) ConfigOf(policy types.NamespacedName) *generated.Object { return s.configs[policy] }

// Inform gives some objects the two facts that Build takes from the stored ones: other people's checks, and the schemes
// that Authorino could not load. One that was outdated before stays so until it is loaded, since Authorino's
// report wavers while it tries again.
func (s *Stored) Inform(objects *auth.Objects, outdatedBefore map[types.NamespacedName]bool) {
	objects.ForeignChecks = nil
	for _, o := range s.Objects {
		if o.Foreign != nil {
			objects.ForeignChecks = append(objects.ForeignChecks, o)
		}
	}
	for name, config := range s.configs {
		p := objects.Policies[name]
		if p == nil || config.Broken == "" && !outdatedBefore[name] {
			continue
		}
		if !config.Loaded() || config.SchemeDigest != p.SchemeDigest {
			objects.Outdated[name] = true
		}
	}
}

// orphaned reports whether an object's policy is missing, and may have gone with its CRD, which no owner of a policy has
// asked for. Such an object stays as it is until the policy returns.
func (s *Stored) orphaned(o *generated.Object, c *auth.Cluster) bool {
	missing := o != nil && o.Owner.Name != "" && c.Policies[o.Owner] == nil
	return missing && (!s.Definition.Stands() || s.Definition.Inherited(o))
}
