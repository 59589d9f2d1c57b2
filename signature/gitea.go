package signature

import "net/http"

// giteaForm gives the form or query that holds the JSON, unless the body is the JSON.
func giteaForm(r Request) (form string, ok bool) {
	switch {
	case r.Method == http.MethodGet:
		return queryOf(r.URL), true
	case isForm(r.Body.ContentType):
		return string(r.Body.Raw), true
	}
	return "", false
}

func giteaContent(r Request) ([]byte, error) {
	form, ok := giteaForm(r)
	if !ok {
		return r.Body.Raw, nil
	}
	value := formValue(form, "payload")
	if value == "" {
		return nil, malformed("the form has no payload field, which is what Gitea signs")
	}
	return []byte(value), nil
}

// openGitea drops a form's other fields, which are not signed.
func openGitea(_ *Verifier, c *claim, res *Result) error {
	form, ok := giteaForm(c.Request)
	if pair := formPair(form, "payload"); ok && (pair != form || c.Method == http.MethodGet) {
		res.Body = c.rewritten([]byte(pair), formType)
	}
	return nil
}
