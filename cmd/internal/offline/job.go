package offline

import "github.com/hostwarden/hostwarden/cmd/internal/options"

// job is one of hostwarden's jobs as a reader of objects. Here and in each command, its file is named after it.
type job interface {
	// apis returns the kinds that it reads.
	apis() map[Kind]api
	// put stores an object of one of those kinds, in place of the one of its name.
	put(k Kind, data []byte) error
}

// jobs returns those that are turned on.
func (w *World) jobs() []job {
	var jobs []job
	for _, j := range []struct {
		feature options.Feature
		job
	}{{options.FQDN, w.Hosts}, {options.Auth, w.Auth}, {options.SourceSecrets, w.Secrets}} {
		if w.Rules.Has(j.feature) {
			jobs = append(jobs, j.job)
		}
	}
	return jobs
}
