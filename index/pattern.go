package index

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
)

// Pattern is a parsed scheme://host/path, which stands for a set of repositories.
type Pattern struct {
	text   string
	scheme string
	// host is "*", "*.domain" or a name, in lower case.
	host string
	// port is 0 if the pattern names none.
	port uint16
	// path is as written, from its first slash. Split at its stars, it could take 16 times the room.
	path string
}

const sshExample = "ssh://example.com/org/* for git@example.com:org/app"

// parsePattern reads an annotation's value. No error quotes it, since it may hold a password.
func parsePattern(value string) (Pattern, error) {
	p := Pattern{text: strings.TrimSpace(value)}
	scheme, rest, hasScheme := strings.Cut(p.text, "://")
	authority, _, hasPath := strings.Cut(rest, "/")
	p.scheme = lowerASCII(scheme)
	switch {
	case p.text == "":
		return p, errors.New("it is empty; write scheme://host/path")
	case p.text == "<all_urls>":
		return p, errors.New("<all_urls> is not supported; write *://*/*")
	case len(p.text) > maxURI:
		return p, fmt.Errorf("it is longer than %d characters", maxURI)
	case !hasScheme:
		return p, errors.New("it has no scheme; write scheme://host/path, such as " + sshExample)
	case strings.Contains(rest, "://"):
		return p, errors.New("it holds more than one pattern; give each an annotation of its own")
	case strings.ContainsFunc(p.text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
		return p, errors.New("it holds white space or a control character; write a space in the path as %20")
	case p.scheme != "*" && defaultPort(p.scheme) == 0:
		return p, errors.New("its scheme is not git, http, https, ssh, oci or *")
	case strings.Contains(authority, "@"):
		return p, errors.New("it holds user info; remove all before the host, up to the @")
	}
	if err := p.setAuthority(authority); err != nil {
		if errors.Is(err, errPort) && strings.ContainsFunc(authority[strings.LastIndexByte(authority, ':')+1:], unicode.IsLetter) {
			err = errors.New("a colon after its host begins a port; put a slash there, as in " + sshExample)
		}
		return p, err
	}
	if !hasPath {
		return p, errors.New("it has no path; end it with /* for every repository on the host")
	}
	return p, p.setPath(rest[len(authority):])
}

func (p *Pattern) setAuthority(authority string) (err error) {
	p.host, p.port, err = splitPort(authority)
	if err != nil || p.host == "*" {
		return err
	}
	if address, ok := ipv6(p.host); ok {
		p.host = address
		return nil
	}
	// Other odd characters are valid to OpenShift, and no repository's host has them.
	switch name := strings.TrimPrefix(p.host, "*."); {
	case name == "":
		return errors.New("it has no host name")
	case strings.Contains(name, "*"):
		return errors.New("a * in its host must be the whole host or the whole first label")
	case strings.HasPrefix(name, ".") || strings.Contains(name, ".."):
		return errors.New("its host has an empty label; write *.domain for a domain and all below it")
	case strings.Contains(name, ":"):
		return errors.New("its host holds a colon; write an IPv6 address in brackets")
	case strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }):
		return errors.New("its host is not ASCII; write the xn-- form")
	}
	return nil
}

func (p *Pattern) setPath(path string) error {
	if strings.Contains(path+"/", "/../") || strings.Contains(path+"/", "/./") {
		return errors.New("its path has a . or .. segment, which no repository has once it is resolved")
	}
	if _, err := url.PathUnescape(path); err != nil {
		return errors.New("its path holds a % that is not followed by two hex digits")
	}
	p.path = path
	return nil
}

// cutAtStar returns the decoded text up to a path's first star, and what follows that star.
func cutAtStar(path string) (part, rest string, found bool) {
	part, rest, found = strings.Cut(path, "*")
	part, _ = url.PathUnescape(part) // setPath has tried it
	return part, rest, found
}

// String returns the pattern as it was written.
func (p Pattern) String() string { return p.text }

// Mismatch names the first part of a repository that the pattern does not cover: "scheme", "host",
// "port" or "path". It is empty for a match.
func (p Pattern) Mismatch(r Repository) string {
	switch {
	case !p.coversScheme(r.scheme):
		return "scheme"
	case !p.coversHost(r.host):
		return "host"
	case p.port != 0 && p.port != r.port, p.port == 0 && p.host != "*" && r.port != defaultPort(r.scheme):
		return "port"
	case !p.coversPath(r.path):
		return "path"
	}
	return ""
}

// coversScheme keeps * to git's schemes, so that a pattern for a forge does not also open its registry.
func (p Pattern) coversScheme(scheme string) bool {
	return p.scheme == scheme || p.scheme == "*" && scheme != "oci"
}

func (p Pattern) coversHost(host string) bool {
	if domain, wild := strings.CutPrefix(p.host, "*."); wild {
		return host == domain || strings.HasSuffix(host, p.host[1:])
	}
	return p.host == "*" || p.host == host
}

// coversPath never backtracks: the earliest place for each part leaves the most room for the rest.
func (p Pattern) coversPath(path string) bool {
	part, parts, more := cutAtStar(p.path)
	if !more {
		return path == part
	}
	rest, ok := strings.CutPrefix(path, part)
	for ok {
		part, parts, more = cutAtStar(parts)
		if !more {
			return strings.HasSuffix(rest, part)
		}
		_, rest, ok = strings.Cut(rest, part)
	}
	return false
}
