package signature

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const twilioHashParameter = "bodySHA256"

func twilioScheme(a algorithm, applies func(http.Header) bool) scheme {
	return scheme{
		header: named("X-Twilio-Signature"), signed: mustTemplate("{url}{body}"), algorithm: a, encoding: inBase64,
		applies: applies, content: twilioContent, urls: twilioURLs,
	}
}

func twilioAsksSHA256(h http.Header) bool {
	return strings.Contains(h.Get("X-Twilio-Webhooks-Signature-Settings"), "algorithm=HMAC_SHA256")
}

// twilioContent is a form's sorted fields. Any other body is bound by its hash in the URL.
func twilioContent(r Request) ([]byte, error) {
	switch hash := formValue(queryOf(r.URL), twilioHashParameter); {
	case hash != "" && !strings.EqualFold(hash, digest(r.Body.Raw)):
		return nil, mismatch("the body does not match the URL's " + twilioHashParameter)
	case hash != "" || len(r.Body.Raw) == 0:
		return nil, nil
	case !isForm(r.Body.ContentType):
		return nil, mismatch("the body is not a form and the URL has no " + twilioHashParameter + ", so nothing signs it")
	}
	form, err := url.ParseQuery(string(r.Body.Raw))
	if err != nil {
		return nil, mismatch("the body is not a well-formed form")
	}
	var content []byte
	for _, name := range slices.Sorted(maps.Keys(form)) {
		slices.Sort(form[name])
		for _, value := range slices.Compact(form[name]) {
			content = append(append(content, name...), value...)
		}
	}
	return content, nil
}

// twilioURLs gives the URL without credentials, both with a port and without: Twilio may sign either.
func twilioURLs(address string) []string {
	u, ok := splitURL(address)
	if !ok {
		return []string{address}
	}
	other := u
	if other.port = ""; u.port == "" {
		other.port = u.defaultPort()
	}
	return []string{u.String(), other.String()}
}

// openTwilio keeps the event of a GET, which is its query, as a form.
func openTwilio(_ *Verifier, c *claim, res *Result) error {
	if c.Method == http.MethodGet && len(c.Body.Raw) == 0 {
		res.Body = c.rewritten([]byte(queryOf(c.URL)), formType)
	}
	return nil
}

func prepareTwilio(_ *Signer, m Message, _ time.Time) (Message, error) {
	query, hash := queryOf(m.URL), digest(m.Body)
	if m.URL == "" || len(m.Body) == 0 || isForm(m.ContentType) || formValue(query, twilioHashParameter) == hash {
		return m, nil
	}
	base, _, _ := strings.Cut(m.URL, "?")
	query = formWithout(query, func(name string) bool { return name == twilioHashParameter })
	m.URL = base + "?" + joinForms(query, twilioHashParameter+"="+hash)
	return m, nil
}
