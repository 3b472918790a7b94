package generated

import (
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Size is about the bytes that something takes in an AuthorizationPolicy, which grow with the ports. It
// is known before anything is built.
type Size struct{ Fixed, PerPort int }

// Plus returns the sum.
func (s Size) Plus(other Size) Size { return Size{s.Fixed + other.Fixed, s.PerPort + other.PerPort} }

// On returns the bytes with some ports.
func (s Size) On(ports routing.Ports) int { return s.Fixed + s.PerPort*len(ports) }

// SizeOfHosts returns that of some hosts in all their spellings.
func SizeOfHosts(hosts []string) (s Size) {
	for _, host := range hosts {
		form := len(host) + len(`":443",`)
		if index.IsWildcard(host) {
			s = s.Plus(Size{form, form})
		} else {
			s.Fixed += 2 * form
		}
	}
	return s
}

// SizeOf returns that of a rule.
func SizeOf(rule index.Rule) Size {
	s := Size{len(`{"to":[{"operation":{"hosts":[],"methods":[],"paths":[],"ports":[]}}]},`), len(`"65535",`)}
	for _, value := range slices.Concat(rule.Methods, rule.NotMethods, rule.Paths, rule.NotPaths) {
		s.Fixed += len(value) + len(`"",`)
	}
	return s.Plus(SizeOfHosts(rule.Hosts))
}
