package signature

import (
	"iter"
	"net/http"
	"net/url"
	"strings"
)

// urlMistakes undoes what proxies do to a URL, in every combination.
func urlMistakes(t trial) iter.Seq[trial] {
	return func(yield func(trial) bool) {
		seen, ok := splitURL(t.request.URL)
		if !ok || !t.schemes[0].signed.has(slotURL) {
			return
		}
		for _, u := range publicURLs(seen, t.request.Header) {
			guess := t
			guess.request.URL = u.String()
			guess.Finding = Finding{"url_changed", "the sender signed the URL " + describeURL(u, seen) + ", not the one it was checked against",
				"Verify against the URL exactly as it is registered with the provider. Behind a proxy, set public_url."}
			if !yield(guess) {
				return
			}
		}
	}
}

// describeURL leaves out the query, which may hold anything.
func describeURL(u, seen urlParts) string {
	note := ""
	if u.query != seen.query {
		note = " with its query dropped or encoded differently"
	}
	u.query = ""
	return u.String() + note
}

func publicURLs(seen urlParts, h http.Header) []urlParts {
	urls, known := []urlParts{seen}, map[urlParts]bool{seen: true}
	vary := func(changes ...func(*urlParts)) {
		for _, original := range urls {
			for _, change := range changes {
				u := original
				if change(&u); !known[u] && u.host != "" {
					urls, known[u] = append(urls, u), true
				}
			}
		}
	}
	host := func(value string) func(*urlParts) {
		return func(u *urlParts) {
			other, _ := splitURL("://" + firstItem(value))
			u.host, u.port = other.host, other.port
		}
	}
	vary(func(u *urlParts) { u.scheme = "https" }, func(u *urlParts) { u.scheme = "http" })
	vary(host(h.Get("X-Forwarded-Host")), host(h.Get("X-Original-Host")), host(forwardedHost(h)), host(h.Get("Host")))
	vary(func(u *urlParts) { u.port = "" }, func(u *urlParts) { u.port = u.defaultPort() }, func(u *urlParts) {
		if port := firstItem(h.Get("X-Forwarded-Port")); port != "" {
			u.port = ":" + port
		}
	})
	vary(func(u *urlParts) { u.path = strings.TrimSuffix(firstItem(h.Get("X-Forwarded-Prefix")), "/") + u.path })
	vary(func(u *urlParts) { u.path = strings.TrimSuffix(u.path, "/") }, func(u *urlParts) { u.path = strings.TrimSuffix(u.path, "/") + "/" })
	vary(func(u *urlParts) { u.query = "" }, func(u *urlParts) { u.query, _ = url.PathUnescape(u.query) })
	return urls[1:]
}

func firstItem(list string) string {
	first, _, _ := strings.Cut(list, ",")
	return strings.TrimSpace(first)
}

func forwardedHost(h http.Header) string {
	for pair := range strings.SplitSeq(firstItem(h.Get("Forwarded")), ";") {
		if host, ok := strings.CutPrefix(strings.TrimSpace(pair), "host="); ok {
			return strings.Trim(host, `"`)
		}
	}
	return ""
}
