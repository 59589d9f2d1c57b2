package signature

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hooklab/hooklab/payload"
)

// Mailgun signs a timestamp and a token, not the event. The three are an object
// named signature in JSON, or fields of a form or a multipart body.
var (
	mailgunCarrier = &carrier{where: "the signature in the body", read: readMailgun, write: writeMailgun}
	mailgunFields  = []string{"timestamp", "token", "signature", "parent-signature"}
)

func isMailgunField(name string) bool { return slices.Contains(mailgunFields, name) }

func isMultipart(contentType string) bool { return hasMediaType(contentType, "multipart/form-data") }

func readMailgun(c *claim) []string {
	var get func(name string) string
	switch body := c.Body; {
	case isForm(body.ContentType):
		form := string(body.Raw)
		get = func(name string) string { return formValue(form, name) }
	case isMultipart(body.ContentType):
		found, _ := copyParts(io.Discard, body, nil) // a broken body is refused when it is opened
		get = found.Get
	default:
		object := gjson.GetBytes(body.Raw, "signature")
		get = func(name string) string { return scalar(object.Get(name)) }
	}
	c.timestamp, c.nonce = get("timestamp"), get("token")
	return []string{get("signature"), get("parent-signature")}
}

func writeMailgun(c *claim, signature string) ([]byte, error) {
	body, err := mailgunBody(c.Body, url.Values{"timestamp": {c.timestamp}, "token": {c.nonce}, "signature": {signature}})
	if err != nil {
		return nil, errors.New("mailgun puts the signature in the body, which must be a JSON object, a form or multipart")
	}
	return body, nil
}

// openMailgun makes the token the duplicate key, as a digest because ids are shown.
func openMailgun(_ *Verifier, c *claim, res *Result) error {
	body, err := mailgunBody(c.Body, nil)
	res.ID, res.Body = digest(c.nonce), c.rewritten(body, c.Body.ContentType)
	return err
}

// mailgunBody gives a body with its signature replaced by the given one, or by none.
func mailgunBody(body *payload.Body, signature url.Values) ([]byte, error) {
	switch {
	case isForm(body.ContentType):
		form := formWithout(string(body.Raw), isMailgunField)
		if signature != nil {
			form = joinForms(form, signature.Encode())
		}
		return []byte(form), nil
	case isMultipart(body.ContentType):
		var out bytes.Buffer
		if _, err := copyParts(&out, body, signature); err != nil {
			return nil, malformed("the multipart body is broken, or has too many parts")
		}
		return out.Bytes(), nil
	case !isObject(body.Raw):
		return nil, malformed("the body is not a JSON object")
	}
	doc, err := jsonWithout(body.Raw, "signature")
	if err != nil || signature == nil {
		return doc, err
	}
	object := map[string]string{}
	for name := range signature {
		object[name] = signature.Get(name)
	}
	return sjson.SetBytes(doc, "signature", object)
}

// copyParts copies a multipart body, taking out the signature's fields and adding others.
func copyParts(w io.Writer, body *payload.Body, add url.Values) (taken url.Values, err error) {
	const maxValue = 1 << 10
	_, parameters, _ := mime.ParseMediaType(body.ContentType)
	in, out := multipart.NewReader(bytes.NewReader(body.Raw), parameters["boundary"]), multipart.NewWriter(w)
	if err := out.SetBoundary(parameters["boundary"]); err != nil {
		return nil, err
	}
	taken = url.Values{}
	for n := 0; ; n++ {
		part, err := in.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means a truncated body
			break
		}
		if err != nil || n == maxFields {
			return taken, cmp.Or(err, multipart.ErrMessageTooLarge)
		}
		if name := part.FormName(); !isMailgunField(name) {
			_, err = io.Copy(must(out.CreatePart(part.Header)), part)
		} else if !taken.Has(name) {
			var value []byte
			value, err = io.ReadAll(io.LimitReader(part, maxValue))
			taken.Set(name, string(value))
		}
		if err != nil {
			return taken, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(add)) {
		if err := out.WriteField(name, add.Get(name)); err != nil {
			return taken, err
		}
	}
	return taken, out.Close()
}
