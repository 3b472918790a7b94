package auth

import (
	"sync"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
)

// Verdicts remembers what was found of each spec on its own, since to read a scheme costs more than all else that Build
// does with a policy. The zero value is ready for use, with one set of options.
type Verdicts struct {
	// mu guards both maps. When recent is full it becomes earlier, so what is not asked for is forgotten.
	mu              sync.Mutex
	recent, earlier map[verdictKey]*verdict
}

type verdictKey struct{ namespace, spec string }

type verdict struct {
	problem *spec.Problem
	summary spec.Summary
	// ruleBytes is what its rules take in a check and a lock, for one host.
	ruleBytes int
}

// Prepare reads a policy ahead of the first Build that has it.
func (b Builder) Prepare(p *index.AuthPolicy) { b.Verdicts.of(p, b.Options.Options) }

func (v *Verdicts) of(p *index.AuthPolicy, opts spec.Options) *verdict {
	const most = 1 << 15
	judge := func() *verdict {
		return &verdict{spec.Validate(p, opts), spec.Summarize(p.Spec.AuthScheme), ruleBytes(p.Spec.Rules)}
	}
	if v == nil {
		return judge()
	}
	key := verdictKey{p.Namespace, p.SpecDigest}
	v.mu.Lock()
	found, isRecent := v.recent[key]
	older, isEarlier := v.earlier[key]
	v.mu.Unlock()
	switch {
	case isRecent:
		return found
	case isEarlier:
		found = older
	default:
		found = judge()
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.recent == nil || len(v.recent) >= most {
		v.recent, v.earlier = map[verdictKey]*verdict{}, v.recent
	}
	v.recent[key] = found
	return found
}
