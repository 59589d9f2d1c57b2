package signature

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

func isObject(doc []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(doc, " \t\r\n"), []byte("{")) && json.Valid(doc)
}

// jsonWithout removes a member and leaves every other byte as it is. A member
// that is there twice is refused, as a receiver might read the second.
func jsonWithout(doc []byte, path string) ([]byte, error) {
	doc, err := sjson.DeleteBytes(doc, path)
	if err != nil || gjson.GetBytes(doc, path).Exists() {
		return nil, malformed("the body has " + path + " more than once")
	}
	return doc, nil
}
