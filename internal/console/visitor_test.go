package console_test

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/hooklab/hooklab/internal/gatewaytest"
)

const (
	home       = "/console/default/"
	openToTest = "allow_networks: [127.0.0.0/8]\n"
)

// visitor is a browser without script.
type visitor struct {
	t      *testing.T
	g      *gatewaytest.Gateway
	cookie string
}

// page is where a visitor has ended up.
type page struct {
	gatewaytest.Response
	v    *visitor
	path string
	root *html.Node
}

func signedIn(t *testing.T, g *gatewaytest.Gateway, token string) *visitor {
	t.Helper()
	v := &visitor{t: t, g: g}
	v.open("/").submit("sign-in", "token", token).Expect(http.StatusOK)
	return v
}

// send follows redirects, and keeps the cookie.
func (v *visitor) send(method, path, form string, headers ...string) page {
	v.t.Helper()
	r := v.g.Do(method, path, form, append([]string{"Cookie", v.cookie, "Content-Type", "application/x-www-form-urlencoded"}, headers...)...)
	if cookie, err := http.ParseSetCookie(r.Header.Get("Set-Cookie")); err == nil {
		v.cookie = cookie.Name + "=" + cookie.Value
	}
	if r.Status == http.StatusSeeOther {
		return v.send(http.MethodGet, r.Header.Get("Location"), "")
	}
	root, err := html.Parse(strings.NewReader(r.Body))
	if err != nil {
		v.t.Fatal(err)
	}
	return page{r, v, path, root}
}

func (v *visitor) get(path string) page {
	v.t.Helper()
	return v.send(http.MethodGet, path, "")
}

func (v *visitor) open(path string) page {
	v.t.Helper()
	p := v.get(path)
	p.Expect(http.StatusOK)
	return p
}

// await opens a page until it says something.
func (v *visitor) await(path, want string) (p page) {
	v.t.Helper()
	v.g.Await(path+" to say "+want, func() bool {
		p = v.open(path)
		return strings.Contains(p.text(), want)
	})
	return p
}

func attribute(n *html.Node, name string) (string, bool) {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return n.Attr[i].Val, true
	}
	return "", false
}

func valueOf(n *html.Node, name string) string {
	value, _ := attribute(n, name)
	return value
}

func elements(within *html.Node, names ...string) (found []*html.Node) {
	for n := range within.Descendants() {
		if n.Type == html.ElementNode && (names == nil || slices.Contains(names, n.Data)) {
			found = append(found, n)
		}
	}
	return found
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for child := range n.Descendants() {
		if child.Type == html.TextNode {
			text.WriteString(child.Data)
		}
	}
	return text.String()
}

func (p page) text() string { return strings.Join(strings.Fields(textOf(p.root)), " ") }

func (p page) says(wants ...string) page {
	p.v.t.Helper()
	for _, want := range wants {
		if !strings.Contains(p.text(), want) {
			p.v.t.Fatalf("%s (%d) does not say %q:\n%.3000s", p.path, p.Status, want, p.text())
		}
	}
	return p
}

// hides looks at the markup too.
func (p page) hides(secrets ...string) page {
	p.v.t.Helper()
	for _, secret := range secrets {
		if strings.Contains(p.Body, secret) {
			p.v.t.Errorf("%s shows %q", p.path, secret)
		}
	}
	return p
}

func (p page) refused(status int, wants ...string) page {
	p.v.t.Helper()
	p.Expect(status)
	return p.says(wants...)
}

// click follows the first link with some text.
func (p page) click(text string) page {
	p.v.t.Helper()
	for _, a := range elements(p.root, "a") {
		if strings.TrimSpace(textOf(a)) == text {
			return p.v.open(valueOf(a, "href"))
		}
	}
	p.v.t.Fatalf("%s has no link %q:\n%.3000s", p.path, text, p.text())
	return p
}

// submit sends the form that has an action, as it stands but for the fields given as name, value, name, value.
func (p page) submit(action string, fields ...string) page {
	p.v.t.Helper()
	for _, form := range elements(p.root, "form") {
		values := formValues(form)
		if !slices.Contains(values["do"], action) {
			continue
		}
		changed := url.Values{"do": {action}}
		for i := 0; i < len(fields); i += 2 {
			if !slices.ContainsFunc(elements(form), func(n *html.Node) bool { return valueOf(n, "name") == fields[i] }) {
				changed = nil
				break
			}
			changed.Add(fields[i], fields[i+1])
		}
		if changed != nil {
			maps.Copy(values, changed)
			return p.v.send(http.MethodPost, valueOf(form, "action"), values.Encode())
		}
	}
	p.v.t.Fatalf("%s has no form to %s with %q:\n%.3000s", p.path, action, fields, p.text())
	return p
}

func formValues(form *html.Node) url.Values {
	values := url.Values{}
	for _, n := range elements(form, "input", "button", "textarea", "select") {
		name, value := valueOf(n, "name"), valueOf(n, "value")
		if n.Data == "textarea" {
			value = strings.ReplaceAll(textOf(n), "\n", "\r\n")
		}
		for i, option := range elements(n, "option") {
			if _, selected := attribute(option, "selected"); selected || i == 0 {
				value = valueOf(option, "value")
			}
		}
		if _, checked := attribute(n, "checked"); name != "" && (checked || valueOf(n, "type") != "checkbox") {
			values.Add(name, value)
		}
	}
	return values
}

// copyable gives the first value that the page offers to copy.
func (p page) copyable() string {
	p.v.t.Helper()
	for _, n := range elements(p.root, "div") {
		if valueOf(n, "class") == "copyable" {
			return textOf(n)
		}
	}
	p.v.t.Fatalf("%s (%d) has nothing to copy:\n%.3000s", p.path, p.Status, p.text())
	return ""
}

// crawl opens every page and asset that can be reached from a path, and fails unless each is there.
// Of the links that differ only in their parameters' values, it follows one.
func (v *visitor) crawl(start string, check func(page)) (paths []string) {
	v.t.Helper()
	seen := map[string]bool{}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		u, err := url.Parse(queue[0])
		if err != nil || u.Host != "" || !strings.HasPrefix(u.Path, "/") {
			v.t.Fatalf("%q leads away from the gateway", queue[0])
		}
		kind := u.Path + " " + strings.Join(slices.Sorted(maps.Keys(u.Query())), ",")
		if seen[kind] {
			continue
		}
		seen[kind], paths = true, append(paths, u.Path)
		p := v.open(queue[0])
		if !strings.HasPrefix(p.Header.Get("Content-Type"), "text/html") {
			continue
		}
		check(p)
		for _, n := range elements(p.root) {
			for _, name := range []string{"href", "src"} {
				if link := valueOf(n, name); link != "" && link != "#main" {
					queue = append(queue, link)
				}
			}
		}
	}
	return paths
}

func roleToken(g *gatewaytest.Gateway, role string) (id, token string) {
	issued := gatewaytest.Decode[struct{ ID, Token string }](g.Manage("POST", "tokens", `{"role":"`+role+`"}`).Expect(http.StatusCreated))
	return issued.ID, issued.Token
}

func publish(g *gatewaytest.Gateway, eventType, body string, headers ...string) (id string) {
	return gatewaytest.Decode[struct{ ID string }](g.Publish(eventType, body, headers...).Expect(http.StatusAccepted)).ID
}

// portalPath asks the API for a link, and gives its path.
func portalPath(t *testing.T, g *gatewaytest.Gateway, token, consumer, ask string) string {
	t.Helper()
	made := g.As(token, "POST", "/api/v1/tenants/default/consumers/"+consumer+"/portal", ask).Expect(http.StatusCreated)
	link, err := url.Parse(gatewaytest.Decode[struct{ URL string }](made).URL)
	if err != nil {
		t.Fatal(err)
	}
	return link.Path
}
