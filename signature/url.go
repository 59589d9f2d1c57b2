package signature

import "strings"

// urlParts is a URL without its credentials. Unlike net/url, it puts the rest back byte for byte.
type urlParts struct{ scheme, host, port, path, query string }

func splitURL(address string) (u urlParts, ok bool) {
	if u.scheme, u.host, ok = strings.Cut(address, "://"); !ok {
		return u, false
	}
	if i := strings.IndexByte(u.host, '?'); i >= 0 {
		u.host, u.query = u.host[:i], u.host[i:]
	}
	if i := strings.IndexByte(u.host, '/'); i >= 0 {
		u.host, u.path = u.host[:i], u.host[i:]
	}
	u.host = u.host[strings.LastIndexByte(u.host, '@')+1:]
	if i := strings.LastIndexByte(u.host, ':'); i > strings.LastIndexByte(u.host, ']') {
		u.host, u.port = u.host[:i], u.host[i:]
	}
	return u, true
}

func (u urlParts) defaultPort() string {
	if u.scheme == "http" {
		return ":80"
	}
	return ":443"
}

func (u urlParts) String() string { return u.scheme + "://" + u.host + u.port + u.path + u.query }
