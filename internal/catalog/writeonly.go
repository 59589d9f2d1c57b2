package catalog

import (
	"strings"

	"github.com/hooklab/hooklab/internal/redact"
)

// carryOver fills in the write-only values that a request leaves as they were. They
// were given for one host, and go to no other: whoever edits a URL may not know them.
type carryOver struct {
	c        checker
	sameHost bool
}

func newCarryOver(c checker, oldURL, url string) carryOver {
	return carryOver{c, origin(oldURL) == origin(url)}
}

// value keeps old if *value is left out though it is still needed.
func (k carryOver) value(field string, value *string, old string, needed bool) {
	switch {
	case *value != "" || old == "" || !needed:
	case k.sameHost:
		*value = old
	default:
		k.c.at(field).rejectf("must be given again, because the host has changed")
		*value = old // for the checks that follow; nothing is saved
	}
}

func (k carryOver) broker(spec *BrokerSpec, old BrokerSpec) {
	k.value("passcode", &spec.Passcode, old.Passcode, spec.Login != "")
}

func (k carryOver) tls(spec *TLSSpec, old TLSSpec) {
	k.value("client_key", &spec.ClientKey, old.ClientKey, spec.ClientCert != "")
}

func (k carryOver) headers(headers, old map[string]string) {
	for name, value := range headers {
		if value != redact.Mask {
			continue
		}
		if _, had := old[name]; !had {
			k.c.at("headers").at(name).rejectf("has no earlier value for %s to stand for", redact.Mask)
		}
		value = ""
		k.value("headers."+name, &value, old[name], true)
		headers[name] = value
	}
}

// url takes a URL with its query as it was shown for the URL that was shown.
func (k carryOver) url(url *string, old string, redactor *redact.Redactor) {
	if *url == redactor.URL(old) {
		*url = old
	} else if strings.Contains(*url, redact.Mask) {
		k.c.at("url").rejectf("has changed, so give it whole, with the value that %s hides", redact.Mask)
	}
}

// bearerSecret wants an endpoint's secret again if the change would start to send it, as it is, to a host.
func (k carryOver) bearerSecret(given string, have credentials, oldScheme, scheme string) {
	if given != "" || len(have) == 0 || k.sameHost && scheme == oldScheme {
		return
	}
	if scheme == "token" || scheme == "gitlab" && !strings.HasPrefix(have[0].Value, "whsec_") {
		k.c.at("secret").rejectf("must be given again, because sign_as %s sends the secret itself", scheme)
	}
}

func maskSource(_ *Settings, spec SourceSpec) SourceSpec {
	spec.VerificationToken, spec.Passcode, spec.ClientKey = "", "", ""
	return spec
}

func maskEndpoint(settings *Settings, spec EndpointSpec) EndpointSpec {
	spec.VerificationToken, spec.Passcode, spec.ClientKey = "", "", ""
	spec.URL = settings.Redactor.URL(spec.URL)
	masked := make(map[string]string, len(spec.Headers))
	for name := range spec.Headers {
		masked[name] = redact.Mask
	}
	spec.Headers = masked
	return spec
}
