package doctor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hooklab/hooklab/signature"
)

// ApplySettings sets the options of hmac or token from name=value pairs, named as in the config file.
func ApplySettings(c *signature.Config, pairs []string) error {
	if len(pairs) == 0 {
		return nil
	}
	settings := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("the setting %q is not name=value", pair)
		}
		settings[name] = value
	}
	text, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	switch c.Provider {
	case "hmac":
		err = decoder.Decode(&c.HMAC)
	case "token":
		err = decoder.Decode(&c.Token)
	default:
		return fmt.Errorf("only hmac and token have settings, not %s", c.Provider)
	}
	if err != nil {
		return fmt.Errorf("settings of %s: %s", c.Provider, strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}
