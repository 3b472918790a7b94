package hosts

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// manyHosts is the most that an object may name and not be Large.
const manyHosts = 100

// packedHosts is a set of hosts that takes less room than its JSON.
type packedHosts struct {
	count int
	// suffix ends every host, and heads has the rest of each as a line, sorted.
	suffix, heads string
}

// Large reports whether an object names too many hosts to be indexed by each.
func (o *Object) Large() bool { return o.hostCount() > manyHosts }

func (o *Object) hostCount() int { return len(o.Hosts) + o.rare().packed.count }

// pack makes a large object that is about to be cached smaller. Its Hosts are then nil, and AllHosts has them.
func (o *Object) pack() {
	if !o.Large() || slices.ContainsFunc(o.Hosts, func(host string) bool { return strings.Contains(host, "\n") }) {
		return
	}
	suffix := o.Hosts[0]
	for _, host := range o.Hosts {
		for !strings.HasSuffix(host, suffix) {
			suffix = suffix[1:]
		}
	}
	heads := make([]string, len(o.Hosts))
	for i, host := range o.Hosts {
		heads[i] = strings.TrimSuffix(host, suffix)
	}
	slices.Sort(heads)
	o.edit().packed = packedHosts{len(heads), strings.Clone(suffix), strings.Join(heads, "\n") + "\n"}
	o.Hosts = nil
	// These shared their memory with the hosts.
	o.Name, o.UID, o.ResourceVersion = strings.Clone(o.Name), types.UID(strings.Clone(string(o.UID))), strings.Clone(o.ResourceVersion)
}

// AllHosts returns, in no order, the hosts that an object names, packed or not.
func (o *Object) AllHosts() []string {
	p := o.rare().packed
	if p.count == 0 {
		return o.Hosts
	}
	all := make([]string, 0, p.count)
	for line := range strings.Lines(p.heads) {
		all = append(all, line[:len(line)-1]+p.suffix)
	}
	return all
}

// has bisects the text itself.
func (p *packedHosts) has(host string) bool {
	want, hasSuffix := strings.CutSuffix(host, p.suffix)
	for rest := p.heads; hasSuffix && rest != ""; {
		start := strings.LastIndexByte(rest[:len(rest)/2], '\n') + 1
		head, after, _ := strings.Cut(rest[start:], "\n")
		switch {
		case head < want:
			rest = after
		case head > want:
			rest = rest[:start]
		default:
			return true
		}
	}
	return false
}
