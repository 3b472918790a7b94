package report

// Repo is the report of explain repo.
type Repo struct {
	Header
	// Repository is the URI as it is matched, without user info.
	Repository string `json:"repository"`
	Namespace  string `json:"namespace"`
	BuildKind  string `json:"buildKind"`
	// NamespaceMissing says that the cluster has no such namespace, and NamespaceLeftOut that the job does not act there.
	NamespaceMissing bool `json:"namespaceMissing,omitempty"`
	NamespaceLeftOut bool `json:"namespaceLeftOut,omitempty"`
	// Winner is the name of the Secret that a build would get.
	Winner *string `json:"winner"`
	// Secrets has those that match first, the best at the top, and then the others by name.
	Secrets List[Candidate] `json:"secrets"`
	// Fault says why the kind cannot fetch from the URI at all.
	Fault string `json:"fault,omitempty"`
	// Stored are the objects that fetch from the repository already.
	Stored List[StoredSource] `json:"stored"`
}

// StoredSource is an object with the Secret that it has.
type StoredSource struct {
	Object Object  `json:"object"`
	Secret *string `json:"secret"`
	// Chosen says that hostwarden chose the Secret, and Exempt why it would choose none.
	Chosen bool   `json:"chosen"`
	Exempt string `json:"exempt,omitempty"`
}

func (s StoredSource) has() string {
	switch {
	case s.Chosen:
		return "Secret " + *s.Secret + ", which hostwarden chose"
	case s.Secret != nil:
		return "Secret " + *s.Secret + ", which it names itself"
	case s.Exempt != "":
		return "no Secret: " + s.Exempt
	}
	return "no Secret"
}

// Outcome is how a Secret fares in the choice.
type Outcome string

// The values of Outcome.
const (
	Winner    Outcome = "winner"
	Tie       Outcome = "tie"
	Shorter   Outcome = "shorter"
	WrongType Outcome = "wrong-type"
	NoMatch   Outcome = "no-match"
)

// Candidate is an annotated Secret.
type Candidate struct {
	Object  Object  `json:"object"`
	Outcome Outcome `json:"outcome"`
	// Pattern is its longest that matches, if one does.
	Pattern string       `json:"pattern,omitempty"`
	Reasons List[string] `json:"reasons"`
}

func (r *Repo) text(p *printer) {
	switch {
	case r.Status() == Incomplete:
	case r.Winner != nil:
		p.line("A %s in namespace %s for %s gets Secret %s", r.BuildKind, r.Namespace, r.Repository, *r.Winner)
	default:
		p.line("A %s in namespace %s for %s gets no Secret", r.BuildKind, r.Namespace, r.Repository)
	}
	for _, c := range r.Secrets {
		outcome := "loses"
		if c.Outcome == Winner {
			outcome = "wins"
		}
		p.line("  %s: %s", outcome, c.Object.Described())
		for _, reason := range c.Reasons {
			p.line("    %s", reason)
		}
	}
	switch {
	case r.Fault != "":
		p.line("  %s", r.Fault)
	case r.NamespaceMissing:
		p.line("  the namespace does not exist")
	case r.NamespaceLeftOut:
		p.line("  --source-namespaces leaves out the namespace")
	case len(r.Secrets) == 0 && r.Status() == OK:
		p.line("  no Secret there has a pattern")
	}
	for _, s := range r.Stored {
		p.line("%s%s has %s", s.Object.lead(), s.Object, s.has())
	}
	p.footer(&r.Header)
}
