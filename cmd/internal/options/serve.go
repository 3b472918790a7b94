package options

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Serve configures `hostwarden serve`.
type Serve struct {
	Rules
	Kubeconfig string
	Namespace  string
	Listen     string
	OpsListen  string

	// TLSCertFile and TLSKeyFile are both empty if the certificate is self-managed.
	TLSCertFile       string
	TLSKeyFile        string
	TLSHosts          []string
	CALifetime        time.Duration
	ClientCAFile      string
	WebhookConfigName string
	PathToken         bool
	PathTokenPeriod   time.Duration

	MemoryReservations bool
	ReservationTTL     time.Duration
	WarnOnly           bool
	ShutdownDelay      time.Duration

	// Notes are remarks on the configuration, for the log.
	Notes []string
}

// safeTTL is just over the 34 s in which the API server commits an admitted write or gives it up.
const safeTTL = 35 * time.Second

// BindServe declares the flags behind Serve.
func BindServe(flags *flag.FlagSet) func() (Serve, error) {
	var s Serve
	rules := BindRules(flags)
	BindLogging(flags)
	flags.StringVar(&s.Kubeconfig, "kubeconfig", "",
		"the kubeconfig `file`; if empty, the usual loading rules, then the pod's service account")
	flags.StringVar(&s.Namespace, "namespace", "",
		"the `namespace` of the Leases and the CA Secret; if empty, the pod's own, else hostwarden")
	flags.StringVar(&s.Listen, "listen", ":8443", "the HTTPS `address` of /v1/validate, /v1/mutate, /v1/budget and /readyz")
	flags.StringVar(&s.OpsListen, "ops-listen", ":8080", "the HTTP `address` of /healthz, /readyz and /metrics")
	flags.StringVar(&s.TLSCertFile, "tls-cert-file", "", "the serving certificate's `file`; if empty, hostwarden manages its own")
	flags.StringVar(&s.TLSKeyFile, "tls-key-file", "", "the `file` with that certificate's key")
	tlsHosts := flags.String("tls-hosts", "",
		"the `names` and addresses in a self-managed certificate; if empty, those of the Service hostwarden")
	flags.DurationVar(&s.CALifetime, "ca-lifetime", 365*24*time.Hour,
		"how long a self-managed CA is valid; it is replaced with a third of that left")
	flags.StringVar(&s.ClientCAFile, "client-ca-file", "",
		"a `file` of authorities, of which the webhook routes then demand a client certificate")
	flags.StringVar(&s.WebhookConfigName, "webhook-config-name", "hostwarden",
		"the `name` of the webhook configurations whose caBundle it keeps")
	flags.BoolVar(&s.PathToken, "path-token", false,
		"keep a token in the paths of those configurations, and refuse a path that no configuration names")
	flags.DurationVar(&s.PathTokenPeriod, "path-token-period", 24*time.Hour, "how long one such token is used, unless there is an outage")
	reservations := flags.String("reservations", "cluster", "`where` reservations live: cluster, or memory for exactly one replica")
	flags.DurationVar(&s.ReservationTTL, "reservation-ttl", time.Minute,
		"how long a host stays reserved for an admitted object that is not stored")
	enforcement := flags.String("enforcement", "deny", "the `mode` of the fqdn job: deny, or warn to admit what it would refuse")
	flags.DurationVar(&s.ShutdownDelay, "shutdown-delay", 5*time.Second,
		"how long to keep answering after SIGTERM, while endpoints catch up")
	configFile := flags.String("config-file-path", "", "a contour-admission-webhook configuration `file`; flags win over it")

	return func() (Serve, error) {
		var err error
		if *configFile != "" {
			s.Notes, err = applyConfigFile(flags, *configFile)
			if err != nil {
				return s, flagError("config-file-path", err)
			}
		}
		s.Rules, err = rules()
		if err != nil {
			return s, err
		}
		s.Namespace = cmp.Or(s.Namespace, podNamespace(), "hostwarden")
		s.TLSHosts = splitList(*tlsHosts)
		if s.TLSHosts == nil {
			service := "hostwarden." + s.Namespace
			s.TLSHosts = []string{service + ".svc", service + ".svc.cluster.local", service, "hostwarden"}
		}
		s.MemoryReservations, s.WarnOnly = *reservations == "memory", *enforcement == "warn"
		if s.Has(FQDN) && s.ReservationTTL < safeTTL {
			s.Notes = append(s.Notes, fmt.Sprintf(
				"--reservation-ttl=%s is below %s: "+
					"a slow write can outlive its reservation, and a duplicate be stored", s.ReservationTTL, safeTTL))
		}
		return s, cmp.Or(
			oneOf("reservations", *reservations, "cluster", "memory"),
			oneOf("enforcement", *enforcement, "deny", "warn"),
			s.validate(),
		)
	}
}

func (s Serve) validate() error {
	if (s.TLSCertFile == "") != (s.TLSKeyFile == "") {
		return errors.New("--tls-cert-file and --tls-key-file go together: give both, or neither for a self-managed certificate")
	}
	if s.PathToken && s.TLSCertFile != "" {
		return errors.New("--path-token needs a self-managed certificate: with --tls-cert-file, the webhook configurations are not ours")
	}
	for _, host := range s.TLSHosts {
		if net.ParseIP(host) == nil && validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*.")) != nil {
			return cmp.Or(
				named("namespace", s.Namespace, validation.IsDNS1123Label),
				flagError("tls-hosts", fmt.Errorf("%q is neither a lower-case DNS name nor an IP address", host)),
			)
		}
	}
	return cmp.Or(
		named("namespace", s.Namespace, validation.IsDNS1123Label),
		named("webhook-config-name", s.WebhookConfigName, validation.IsDNS1123Subdomain),
		between("reservation-ttl", s.ReservationTTL, time.Second, time.Hour),
		between("shutdown-delay", s.ShutdownDelay, 0, 10*time.Minute),
		between("path-token-period", s.PathTokenPeriod, 2*time.Second, 24*time.Hour),
		between("ca-lifetime", s.CALifetime, 30*time.Second, 20*365*24*time.Hour),
	)
}

func named(name, value string, check func(string) []string) error {
	if problems := check(value); problems != nil {
		return flagError(name, fmt.Errorf("%q: %s", value, problems[0]))
	}
	return nil
}

func between(name string, value, least, most time.Duration) error {
	if value < least || value > most {
		return flagError(name, fmt.Errorf("%s is not between %s and %s", value, least, most))
	}
	return nil
}

// podNamespace is empty outside a pod.
func podNamespace() string {
	namespace, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	return strings.TrimSpace(string(namespace))
}
