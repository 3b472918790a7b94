package index

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"
)

// maxURI bounds a repository's URI and a pattern, and with them the cost of a match.
const maxURI = 2048

// Repository is the place that git connects to for a URI. It holds no user info.
type Repository struct {
	scheme string
	// host is in lower case, and in brackets if it is an IPv6 address.
	host string
	// port is never 0: a URI without one has the default of its scheme.
	port uint16
	// path is decoded, begins with a slash and has no dot segments.
	path string
}

// ParseRepository reads a URL, or git's [user@]host:path. It refuses whatever git, curl and a server
// might read in different ways. No error quotes the URI, which may hold a password.
func ParseRepository(uri string) (Repository, error) {
	switch {
	case len(uri) > maxURI:
		return Repository{}, fmt.Errorf("it is longer than %d characters", maxURI)
	case strings.ContainsFunc(uri, unicode.IsControl) || strings.TrimSpace(uri) != uri:
		return Repository{}, errors.New("it holds a control character, or begins or ends with white space")
	case strings.Contains(uri, `\`):
		return Repository{}, errors.New("it holds a backslash")
	}
	if scheme, rest, isURL := strings.Cut(uri, "://"); isURL {
		return parseURL(lowerASCII(scheme), rest)
	}
	return parseSCP(uri)
}

func parseURL(scheme, rest string) (r Repository, err error) {
	if scheme == "git+ssh" || scheme == "ssh+git" {
		scheme = "ssh"
	}
	r.scheme = scheme
	if defaultPort(scheme) == 0 {
		return r, errors.New("its scheme is not git, http, https, ssh or oci")
	}
	authority, path, _ := strings.Cut(rest, "/")
	if err := r.setAuthority(authority); err != nil {
		return r, err
	}
	if end := strings.IndexAny(path, "?#"); end >= 0 && r.overHTTP() {
		path = path[:end] // to the other transports these are part of the path
	}
	decoded, err := url.PathUnescape(path)
	switch {
	case err != nil:
		return r, errors.New("its path holds a % that is not followed by two hex digits")
	case strings.Count(decoded, "/") != strings.Count(path, "/"), strings.Contains(decoded, `\`),
		strings.ContainsFunc(decoded, unicode.IsControl):
		return r, errors.New("its path holds an encoded slash, backslash or control character")
	case !r.overHTTP() && strings.Contains(decoded, "@["):
		return r, errBracketInPath
	}
	return r, r.setPath(decoded)
}

// Outside HTTP, git looks for "@[" in the whole URI, and takes it for the start of the host.
var errBracketInPath = errors.New(`its path holds "@[", which git takes for the start of a host`)

func parseSCP(uri string) (Repository, error) {
	r := Repository{scheme: "ssh"}
	colon := strings.IndexByte(uri, ':')
	if open := strings.IndexByte(uri, '['); open >= 0 && open < colon {
		colon = strings.Index(uri, "]:") + 1
	}
	// To git, a slash before the colon makes a local path, and a second colon a remote helper.
	if colon <= 0 || strings.Contains(uri[:colon], "/") || strings.HasPrefix(uri[colon:], "::") {
		return r, errors.New("it is neither scheme://host/path nor user@host:path")
	}
	if err := r.setAuthority(uri[:colon]); err != nil {
		return r, err
	}
	if strings.Contains(uri[colon:], "@[") {
		return r, errBracketInPath
	}
	return r, r.setPath(strings.TrimPrefix(uri[colon+1:], "/"))
}

func (r *Repository) setAuthority(authority string) (err error) {
	at := strings.LastIndexByte(authority, '@')
	if r.ambiguous(authority[:max(at, 0)]) {
		return errors.New("its user info holds a character that makes the host ambiguous")
	}
	r.host, r.port, err = splitPort(authority[at+1:])
	if err != nil {
		return err
	}
	if r.port == 0 {
		r.port = defaultPort(r.scheme)
	}
	if address, ok := ipv6(r.host); ok {
		r.host = address
	} else if !isHostName(r.host) {
		return errors.New("its host is not an ASCII host name or an IP address")
	}
	return nil
}

// ambiguous reports whether some client could find a host inside the user info.
func (r *Repository) ambiguous(user string) bool {
	if r.overHTTP() {
		return strings.ContainsAny(user, "@?# ")
	}
	// Here git decodes the whole URL before it looks for the host.
	decoded, err := url.PathUnescape(user)
	return err != nil || strings.ContainsAny(decoded, `/\[]?# `) || strings.ContainsFunc(decoded, unicode.IsControl)
}

// setPath resolves the dot segments of a path that is given without its first slash.
func (r *Repository) setPath(path string) error {
	var kept []string
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		up, last := segment == "..", len(kept)-1
		switch {
		case strings.HasPrefix(segment, "..;"), up && last >= 0 && kept[last] == "", up && last < 0 && !r.overHTTP():
			return errors.New(`its path holds a ".." that servers resolve in different ways`)
		case up:
			kept = kept[:max(last, 0)]
		case segment != ".":
			kept = append(kept, segment)
			continue
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	r.path = "/" + strings.Join(kept, "/")
	return nil
}

func (r *Repository) overHTTP() bool {
	return r.scheme == "http" || r.scheme == "https" || r.scheme == "oci"
}

// Scheme returns git, http, https, ssh or oci.
func (r Repository) Scheme() string { return r.scheme }

// String returns the URL that patterns are matched against, for people to read.
func (r Repository) String() string {
	if at := strings.LastIndexByte(r.path, '@'); at >= 0 {
		// A password with a slash in it, or a forgotten scheme, puts user info in the host and path.
		return r.scheme + "://..." + r.path[at:]
	}
	if r.port != defaultPort(r.scheme) {
		return fmt.Sprintf("%s://%s:%d%s", r.scheme, r.host, r.port, r.path)
	}
	return r.scheme + "://" + r.host + r.path
}

// defaultPort is 0 for a scheme that patterns do not know.
func defaultPort(scheme string) uint16 {
	switch scheme {
	case "git":
		return 9418
	case "http":
		return 80
	case "https", "oci":
		return 443
	case "ssh":
		return 22
	}
	return 0
}

var errPort = errors.New("its port is not a number from 1 to 65535")

// splitPort returns the host in lower case, and the port or 0.
func splitPort(authority string) (string, uint16, error) {
	authority = lowerASCII(authority)
	colon := strings.LastIndexByte(authority, ':')
	switch {
	case colon < 0 || colon < strings.LastIndexByte(authority, ']'):
		return authority, 0, nil
	case colon == len(authority)-1:
		return authority[:colon], 0, nil
	}
	port, err := strconv.ParseUint(authority[colon+1:], 10, 16)
	if err != nil || port == 0 {
		return "", 0, errPort
	}
	return authority[:colon], uint16(port), nil
}

// ipv6 returns the one spelling of an address in brackets.
func ipv6(host string) (string, bool) {
	if !strings.HasPrefix(host, "[") || !strings.HasSuffix(host, "]") {
		return "", false
	}
	address, err := netip.ParseAddr(host[1 : len(host)-1])
	return "[" + address.String() + "]", err == nil && address.Is6() && address.Zone() == ""
}

// isHostName allows a final dot, which stays part of the name: in a pod, "git.tools" is a Service
// and "git.tools." is a domain that anyone can register.
func isHostName(host string) bool {
	for label := range strings.SplitSeq(strings.TrimSuffix(host, "."), ".") {
		if label == "" || label[0] == '-' || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return false
		}
	}
	return len(host) <= validation.DNS1123SubdomainMaxLength
}

// lowerASCII leaves other letters alone: strings.ToLower would turn the Kelvin sign into a k.
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}
