package signature

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hooklab/hooklab/payload"
)

// lookup reads a provider's own field from an authentic body. Checking all of
// a JSON object first would cost more than its HMAC, so this reads no more than it must.
func lookup(body *payload.Body, path string) gjson.Result {
	doc := body.Raw
	if len(doc) == 0 || doc[0] != '{' {
		doc, _ = body.JSON() // whoever stores a body reports that it is too large
		return gjson.GetBytes(doc, path)
	}
	if first, _, _ := strings.Cut(path, "."); !bytes.Contains(doc, []byte(first)) {
		return gjson.Result{}
	}
	return gjson.GetBytes(doc, path)
}

// finalField is field for a member that the provider writes last, after the bulk of the event.
func finalField(name string) finder {
	const reach = 128
	key, anywhere := []byte(`"`+name+`":`), field(name)
	return func(e event) string {
		tail := e.body.Raw[max(len(e.body.Raw)-reach, 0):]
		if i := bytes.LastIndex(tail, key); i > 0 && tail[i-1] != '\\' && e.body.Raw[0] == '{' {
			// One plain string and one brace after the key put it at the top level.
			rest, quoted := bytes.CutPrefix(bytes.TrimSpace(tail[i+len(key):]), []byte(`"`))
			value, end, _ := bytes.Cut(rest, []byte(`"`))
			if quoted && string(bytes.TrimSpace(end)) == "}" && bytes.IndexByte(value, '\\') < 0 {
				return string(value)
			}
		}
		return anywhere(e)
	}
}

func isObject(doc []byte) bool { return payload.Parse(doc).Kind() == payload.Object }

// jsonWithout removes a member and leaves every other byte as it is. A member
// that is there twice is refused, as a receiver might read the second.
func jsonWithout(doc []byte, path string) ([]byte, error) {
	doc, err := sjson.DeleteBytes(doc, path)
	if err != nil || gjson.GetBytes(doc, path).Exists() {
		return nil, malformed("the body has " + path + " more than once")
	}
	return doc, nil
}
