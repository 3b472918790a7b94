package index

import "strings"

const (
	// HandoverAnnotation names, as "[namespace/]name", the object that may hold this one's hosts with it.
	HandoverAnnotation = "hostwarden.io/handover"
	// DNSAnnotation lists names that external-dns publishes for an object.
	DNSAnnotation = "external-dns.kubernetes.io/hostname"
	// AlphaDNSAnnotation is what its older versions read.
	AlphaDNSAnnotation = "external-dns.alpha.kubernetes.io/hostname"

	// maxValue is longer than any class or "namespace/name".
	maxValue = 320
	// maxDNSBytes bounds what is kept of DNSAnnotation. A longer one stands for any name.
	maxDNSBytes = 8 << 10
)

// Marks is what the metadata of an object says about its hosts.
type Marks struct {
	// Handover and DNSNames are the values of those annotations.
	Handover, DNSNames string
	// Terminating says that the object is only waiting to be deleted.
	Terminating bool
}

// MarksOf returns nil for an object that has no marks, as most have not.
func MarksOf(annotations map[string]string, deletionTimestamp string) *Marks {
	names := strings.Trim(annotations[DNSAnnotation]+","+annotations[AlphaDNSAnnotation], ",")
	m := Marks{Clip(annotations[HandoverAnnotation]), names, deletionTimestamp != ""}
	if m == (Marks{}) {
		return nil
	}
	if len(m.DNSNames) > maxDNSBytes {
		m.DNSNames = AnyHost
	}
	return new(m)
}

// HandoverTarget returns the "namespace/name" that a value of HandoverAnnotation names in a namespace, or "".
func HandoverTarget(namespace, value string) string {
	value = strings.TrimSpace(value)
	if value == "" || strings.Contains(value, "/") {
		return value
	}
	return namespace + "/" + value
}

// Clip bounds what is kept of an annotation that should hold one name.
func Clip(value string) string {
	if len(value) <= maxValue {
		return value
	}
	return strings.Clone(value[:maxValue])
}
