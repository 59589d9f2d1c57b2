package catalog

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hooklab/hooklab/internal/guard"
	"github.com/hooklab/hooklab/internal/redact"
)

// SettingsSpec is the part of the config file that is about the whole gateway.
type SettingsSpec struct {
	PublicURL        string       `json:"public_url,omitempty"`
	AllowNetworks    []string     `json:"allow_networks,omitempty"`
	AllowHTTP        bool         `json:"allow_http,omitempty"`
	EndpointDefaults DeliverySpec `json:"endpoint_defaults,omitzero"`
	Redact           []string     `json:"redact,omitempty"`
	Retention        Duration     `json:"retention,omitempty"`
	Alerts           AlertSpec    `json:"alerts,omitzero"`
	// The default tenant's.
	TenantSettings
}

// AlertSpec says when alerts start and end.
type AlertSpec struct {
	BacklogAge   Duration `json:"backlog_age,omitempty"`
	RefusalQuiet Duration `json:"refusal_quiet,omitempty"`
}

// Settings is a SettingsSpec, compiled.
type Settings struct {
	// PublicURL is where others reach the gateway, without a final slash, or "".
	PublicURL string
	// PublicPath is PublicURL's path, or "".
	PublicPath string
	// Guard stays the same pointer while allow_networks and allow_http stay the same.
	Guard     *guard.Guard
	Redactor  *redact.Redactor
	Retention time.Duration
	// BacklogAge is how old a backlog gets before an alert. RefusalQuiet is how long without a refusal ends one.
	BacklogAge, RefusalQuiet time.Duration

	spec     SettingsSpec
	defaults *Endpoint
}

// BaseURL is where the sender of a request reaches the gateway, as far as that can be known behind a proxy.
func (s *Settings) BaseURL(r *http.Request) string {
	switch {
	case s.PublicURL != "":
		return s.PublicURL
	case r.TLS != nil:
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func compileSettings(c checker, spec SettingsSpec, previous *Settings, guardOptions []guard.Option) *Settings {
	s := &Settings{
		PublicURL: strings.TrimRight(spec.PublicURL, "/"),
		Guard:     guard.New(c.at("allow_networks").networks(spec.AllowNetworks), spec.AllowHTTP, guardOptions...),
		Redactor:  redact.New(spec.Redact),
		Retention: c.at("retention").duration(spec.Retention, 30*day, "1s", "36500d"),
		spec:      spec,
		defaults:  compileDefaults(c.at("endpoint_defaults"), spec.EndpointDefaults),
	}
	s.BacklogAge = c.at("alerts").at("backlog_age").duration(spec.Alerts.BacklogAge, 15*time.Minute, "100ms", "365d")
	s.RefusalQuiet = c.at("alerts").at("refusal_quiet").duration(spec.Alerts.RefusalQuiet, 15*time.Minute, "100ms", "7d")
	if previous != nil && previous.spec.AllowHTTP == spec.AllowHTTP && slices.Equal(previous.spec.AllowNetworks, spec.AllowNetworks) {
		s.Guard = previous.Guard
	}
	if spec.PublicURL != "" {
		s.PublicPath = strings.TrimRight(c.at("public_url").url(spec.PublicURL, false, httpSchemes...).Path, "/")
		if strings.ContainsAny(spec.PublicURL, "?#") {
			c.at("public_url").rejectf("must end after its path, with no ? or #")
		}
	}
	for i, word := range spec.Redact {
		if !strings.ContainsFunc(word, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			c.at("redact").item(i).rejectf("%s has no letter or digit", quote(word))
		}
	}
	new(Tenant).overlay(c, spec.TenantSettings)
	return s
}

func (c checker) networks(list []string) []netip.Prefix {
	prefixes := make([]netip.Prefix, len(list))
	for i, text := range list {
		prefix, err := netip.ParsePrefix(text)
		if addr, addrErr := netip.ParseAddr(text); addrErr == nil {
			prefix, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			c.item(i).rejectf("%s is not a range such as 10.0.0.0/8, or an address", quote(text))
		}
		prefixes[i] = prefix
	}
	return prefixes
}
