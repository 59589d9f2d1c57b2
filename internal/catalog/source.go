package catalog

import (
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/signature"
)

// The types of source that are not providers.
const (
	TypeApplication = "application"
	TypeSTOMP       = "stomp"
	TypeAlerts      = "hooklab"
)

// AlertSource is the name of the source that every tenant has, from which alerts come.
const AlertSource = "hooklab"

const (
	defaultDuplicateWindow = 7 * day
	defaultPrefetch        = 256

	maxBodyLimit Size = "100MiB"
)

var sourceTypes = append([]string{TypeApplication, TypeSTOMP}, signature.Providers()...)

// SourceSpec is a source as users write it.
type SourceSpec struct {
	Name            string   `json:"name,omitempty" doc:"Unique among the tenant's sources, and the last part of its URL."`
	Type            string   `json:"type" doc:"A provider such as github, or application, or stomp."`
	Consumer        string   `json:"consumer,omitempty" doc:"The customer that its events belong to."`
	BodyLimit       Size     `json:"body_limit,omitempty" doc:"The largest body. The default is 25MiB."`
	DuplicateWindow Duration `json:"duplicate_window,omitempty" doc:"How long an event's id is remembered. The default is 7d."`
	OnRefusal       string   `json:"on_refusal,omitempty" enum:"refuse,keep" doc:"keep stores and acknowledges an event that a contract or transform refuses."`
	ProviderSpec
	LocationSpec
	ApplicationSpec
	QueueSpec
}

// ProviderSpec is the part of a SourceSpec that only a provider has.
type ProviderSpec struct {
	Secret    string   `json:"secret,omitempty" file:"secret" rest:"OldSecrets" doc:"The provider's secret or public key. A secret is made if not given, and shown once."`
	Tolerance Duration `json:"tolerance,omitempty" doc:"How far from now a signed timestamp may be. The default is the provider's."`
	SchemeSpec
	OldSecrets []string `json:"-"`
}

// LocationSpec says where a provider's or a broker's events have their id and type.
type LocationSpec struct {
	ID        []signature.Field `json:"id,omitempty" doc:"The fields that together are the duplicate key."`
	EventType []signature.Field `json:"event_type,omitempty" doc:"The fields that, joined by dots, are the event's type."`
}

// ApplicationSpec is the part of a SourceSpec that only an application has.
type ApplicationSpec struct {
	Token     string   `json:"token,omitempty" file:"secret" rest:"OldTokens" doc:"The application's bearer token. Made if not given, and shown once."`
	OldTokens []string `json:"-"`
}

// QueueSpec is the part of a SourceSpec that only a stomp source has.
type QueueSpec struct {
	URL      string `json:"url,omitempty" file:"either" doc:"The broker: stomp://… or stomp+tls://…"`
	Prefetch *int   `json:"prefetch,omitempty" doc:"How many messages to take before any is acknowledged. The default is 256."`
	BrokerSpec
	TLSSpec
}

// Source is where events come from.
type Source struct {
	ID                 model.ID
	Tenant, Name, Type string
	// Consumer is the one that its events name, or "".
	Consumer string
	// FromFile is a source of the operator's, which the address guard leaves alone.
	FromFile, Paused bool
	KeepRefused      bool
	BodyLimit        int64
	DuplicateWindow  time.Duration
	// Broker is nil but for a stomp source.
	Broker *Broker
	// Locator finds the id and type of a stomp source's messages.
	Locator *signature.Locator
	// IDFields and TypeFields are where the id and type are, if not in the usual place. Verifier has them already.
	IDFields, TypeFields []signature.Field

	schemes *timeline[scheme]
}

type scheme struct {
	config   signature.Config
	verifier *signature.Verifier
}

// Verifier takes the current secret, and each old one whose grace period has not ended.
// It is nil unless the source is a provider.
func (s *Source) Verifier(now time.Time) *signature.Verifier { return s.schemes.at(now).verifier }

// SignatureConfig is what Verifier was made from.
func (s *Source) SignatureConfig(now time.Time) signature.Config { return s.schemes.at(now).config }

func isProvider(sourceType string) bool { return slices.Contains(sourceTypes[2:], sourceType) }

// setSource validates a spec and makes it the resource's.
func (r *resource) setSource(c checker, spec SourceSpec) (made issued) {
	if c.at("name").name(spec.Name); spec.Name == AlertSource {
		c.at("name").rejectf("%q is the built-in source of alerts", AlertSource)
	}
	c.at("consumer").consumer(spec.Consumer)
	r.Consumer = spec.Consumer
	if spec.Type != TypeApplication {
		r.Tokens = nil
	} else if made.token = r.setTokens(c.at("token"), applicationTokenPrefix, append([]string{spec.Token}, spec.OldTokens...)...); len(r.Tokens) == 0 {
		c.at("token").rejectf("is required: give token_env or token_file")
	}
	if !isProvider(spec.Type) {
		r.Secrets, r.Generated = nil, false
	} else {
		made.secret = r.setSecrets(lasting(append([]string{spec.Secret}, spec.OldSecrets...)...), r.secretMaker(spec))
	}
	compileSource(c, r, spec)
	spec.Secret, spec.Token = "", ""
	r.spec = encode(spec)
	return made
}

// secretMaker is nil where a secret of the gateway's making could not be handed to the sender.
func (r *resource) secretMaker(spec SourceSpec) func() string {
	if r.FromFile || !signature.SharesSecret(spec.Type) || spec.unencryptedFeishu() {
		return nil
	}
	return signature.NewSecret
}

// Without an Encrypt Key, Feishu's only credential is its token.
func (s SourceSpec) unencryptedFeishu() bool { return s.Type == "feishu" && s.VerificationToken != "" }

func compileSource(c checker, r *resource, spec SourceSpec) *Source {
	s := &Source{
		ID: r.id, Tenant: r.tenant, Name: r.name, Type: spec.Type, Consumer: spec.Consumer, FromFile: r.FromFile, Paused: r.Paused,
		KeepRefused:     spec.OnRefusal == "keep" || spec.Type == TypeSTOMP,
		BodyLimit:       c.at("body_limit").size(spec.BodyLimit, payload.DefaultLimit, "1", maxBodyLimit),
		DuplicateWindow: c.at("duplicate_window").duration(spec.DuplicateWindow, defaultDuplicateWindow, "1ms", "3650d"),
		IDFields:        spec.ID, TypeFields: spec.EventType,
	}
	c.at("on_refusal").oneOf(spec.OnRefusal, "refuse", "keep")
	if !slices.Contains(sourceTypes, spec.Type) {
		c.at("type").oneOf(spec.Type, sourceTypes...)
		c.at("type").rejectf("is required: a provider such as github, or application, or stomp")
		return s
	}
	why := "is not for a source of type " + spec.Type
	if spec.Type == TypeApplication {
		c.refuseFields(spec.LocationSpec, why)
	} else {
		c.refuseFields(spec.ApplicationSpec, why)
	}
	if spec.Type == TypeSTOMP {
		s.compileQueue(c, spec)
	} else {
		c.refuseFields(spec.QueueSpec, why)
	}
	if isProvider(spec.Type) {
		s.compileProvider(c, r, spec)
	} else {
		c.refuseFields(spec.ProviderSpec, why)
	}
	return s
}

func (s *Source) compileQueue(c checker, spec SourceSpec) {
	if spec.OnRefusal == "refuse" {
		c.at("on_refusal").rejectf("is always keep for a stomp source, or the broker would send the message again for ever")
	}
	u := c.at("url").url(spec.URL, false, brokerSchemes...)
	config, _ := ownTLS(c, spec.TLSSpec, u, nil, "")
	s.Broker = compileBroker(c, spec.BrokerSpec, u, config)
	s.Broker.Prefetch = c.at("prefetch").count(spec.Prefetch, defaultPrefetch, 1, 10_000)
	checkScheme(c, signature.Config{Provider: "token", ID: spec.ID, Type: spec.EventType})
	id, eventType := spec.ID, spec.EventType
	if len(id) == 0 {
		id = []signature.Field{{Header: "webhook-id"}}
	}
	if len(eventType) == 0 {
		eventType = []signature.Field{{Header: "type"}}
	}
	s.Locator, _ = signature.NewLocator(id, eventType) // checkScheme has reported any mistake
}

// checkScheme tries a config with a stand-in secret, so that a missing secret does not hide other mistakes.
func checkScheme(c checker, config signature.Config) {
	_, standIn := signature.NewKeys(config.Provider)
	if config.HMAC.SecretEncoding != "" {
		standIn = "00000000" // text, hex and base64 alike
	}
	_, err := signature.NewVerifier(withSecrets(config, []string{standIn}))
	c.adoptSignature(err)
}

func (s *Source) compileProvider(c checker, r *resource, spec SourceSpec) {
	config := spec.config(spec.Type)
	config.ID, config.Type = spec.ID, spec.EventType
	config.Tolerance = c.at("tolerance").duration(spec.Tolerance, 0, "1s", "3650d")
	checkScheme(c, config)
	c.at("secret").secrets(r.Secrets)
	c.at("verification_token").secrets(lasting(spec.VerificationToken))
	switch {
	case len(r.Secrets) > 0 || spec.unencryptedFeishu():
	case r.FromFile:
		c.at("secret").rejectf("is required: give secret_env or secret_file")
	default:
		c.at("secret").rejectf("is required: give the public key that %s shows", spec.Type)
	}
	s.schemes = newTimeline(r.Secrets, func(secrets []string) scheme {
		config := withSecrets(config, secrets)
		verifier, err := signature.NewVerifier(config)
		if c.adoptSignature(err); err == nil {
			s.DuplicateWindow = max(s.DuplicateWindow, verifier.MinDuplicateWindow())
		}
		return scheme{config, verifier}
	})
}
