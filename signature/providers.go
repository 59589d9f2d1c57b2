package signature

import (
	"net/http"
	"strings"
	"time"
)

var providers = map[string]*provider{
	"bitbucket": {
		schemes:    []scheme{{header: named("X-Hub-Signature"), prefix: "sha256=", signed: bodyOnly, algorithm: hmacSHA256, encoding: inHex}},
		idHeader:   named("X-Request-UUID", "X-Request-Id"),
		typeHeader: named("X-Event-Key"),
		forward:    named("X-Hook-UUID", "X-Attempt-Number"),
	},
	"discord": {
		schemes: []scheme{{
			header: named("X-Signature-Ed25519"), timestamp: named("X-Signature-Timestamp"),
			signed: mustTemplate("{timestamp}{body}"), algorithm: edwards, secret: inHex, encoding: inHex,
		}},
		retriesFor: 10 * time.Minute,
		id:         field("id"),
		eventType:  discordType,
		reply:      Reply{Status: http.StatusNoContent},
		open:       openDiscord,
	},
	"feishu": {
		schemes: []scheme{{
			header: named("X-Lark-Signature"), timestamp: named("X-Lark-Request-Timestamp"), nonce: named("X-Lark-Request-Nonce"),
			signed: template{{slot: slotTimestamp}, {slot: slotNonce}, {slot: slotSecret}, {slot: slotBody}}, algorithm: plainSHA256, encoding: inHex,
			signedAt: feishuTime,
		}},
		retriesFor: 8 * time.Hour,
		id:         feishuID,
		eventType:  feishuType,
		usesToken:  true,
		challenge:  feishuChallenge,
		open:       openFeishu,
		prepare:    prepareFeishu,
	},
	"gitea": {
		schemes:         []scheme{{header: named("X-Gitea-Signature"), signed: bodyOnly, algorithm: hmacSHA256, encoding: inHex, content: giteaContent}},
		idHeader:        named("X-Gitea-Delivery"),
		typeHeader:      named("X-Gitea-Event"),
		eventType:       withAction("X-Gitea-Event"),
		typeHeaderValue: beforeDot,
		forward:         named("X-Gitea-Event-Type"),
		allowsGET:       true,
		open:            openGitea,
	},
	"github": {
		schemes:         []scheme{{header: named("X-Hub-Signature-256"), prefix: "sha256=", signed: bodyOnly, algorithm: hmacSHA256, encoding: inHex}},
		idHeader:        named("X-GitHub-Delivery"),
		typeHeader:      named("X-GitHub-Event"),
		eventType:       withAction("X-GitHub-Event"),
		typeHeaderValue: beforeDot,
		forward: named("X-GitHub-Hook-ID", "X-GitHub-Hook-Installation-Target-ID", "X-GitHub-Hook-Installation-Target-Type",
			"X-GitHub-Enterprise-Host", "X-GitHub-Enterprise-Version"),
	},
	"gitlab": {
		schemes: []scheme{
			standardScheme("webhook", "svix").taking(hasPrefix(secretPrefix)),
			tokenScheme("X-Gitlab-Token", "").taking(not(hasPrefix(secretPrefix))),
		},
		idHeader:        named("Idempotency-Key"),
		typeHeader:      named("X-Gitlab-Event"),
		eventType:       firstOf(field("object_kind"), field("event_name"), named("X-Gitlab-Event").find),
		typeHeaderValue: gitlabEvent,
		forward:         named("X-Gitlab-Event-UUID", "X-Gitlab-Webhook-UUID", "X-Gitlab-Instance"),
	},
	"hubspot": {
		schemes: []scheme{{
			header: named("X-HubSpot-Signature-v3"), timestamp: named("X-HubSpot-Request-Timestamp"), millis: true,
			signed: mustTemplate("{method}{url}{body}{timestamp}"), algorithm: hmacSHA256, encoding: inBase64, urls: hubspotURL,
		}},
		eventType: batchType("subscriptionType"),
	},
	"linear": {
		schemes: []scheme{{
			header: named("Linear-Signature"), signed: bodyOnly, algorithm: hmacSHA256, encoding: inHex,
			signedAt: linearTime, millis: true,
		}},
		tolerance:       time.Minute,
		idHeader:        named("Linear-Delivery"),
		typeHeader:      named("Linear-Event"),
		eventType:       dotted(field("type"), field("action")),
		typeHeaderValue: beforeDot,
		prepare:         prepareLinear,
	},
	"mailgun": {
		schemes:    []scheme{{inBody: mailgunCarrier, signed: template{{slot: slotTimestamp}, {slot: slotNonce}}, algorithm: hmacSHA256, encoding: inHex}},
		retriesFor: 9 * time.Hour,
		eventType:  firstOf(field("event-data.event"), field("event")),
		singleUse:  true,
		open:       openMailgun,
	},
	"meta": {
		schemes:   []scheme{{header: named("X-Hub-Signature-256"), prefix: "sha256=", signed: bodyOnly, algorithm: hmacSHA256, encoding: inHex}},
		eventType: dotted(field("object"), common("entry.#.changes.#.field|@flatten")),
		allowsGET: true,
		usesToken: true,
		challenge: metaChallenge,
	},
	"paddle": {
		schemes: []scheme{{
			header: named("Paddle-Signature"), separator: ";", timestampPrefix: "ts=", prefix: "h1=",
			signed: mustTemplate("{timestamp}:{body}"), algorithm: hmacSHA256, encoding: inHex,
		}},
		id:        field("event_id"),
		eventType: field("event_type"),
	},
	"razorpay": {
		schemes:   []scheme{{header: named("X-Razorpay-Signature"), signed: bodyOnly, algorithm: hmacSHA256, encoding: inHex}},
		idHeader:  named("X-Razorpay-Event-Id"),
		eventType: field("event"),
	},
	"sendgrid": {
		schemes: []scheme{{
			header: named("X-Twilio-Email-Event-Webhook-Signature"), timestamp: named("X-Twilio-Email-Event-Webhook-Timestamp"),
			signed: mustTemplate("{timestamp}{body}"), algorithm: ecdsaP256, secret: inPEM, encoding: inBase64,
		}},
		retriesFor: 25 * time.Hour,
		id:         sendgridID,
		eventType:  batchType("event"),
	},
	"shopify": {
		schemes: []scheme{
			shopifyScheme(not(shopifyEvents), "X-Shopify-Hmac-Sha256", "Shopify-Hmac-Sha256"), shopifyScheme(shopifyEvents, "Shopify-Hmac-Sha256"),
		},
		idHeader:   named("X-Shopify-Webhook-Id", "Shopify-Webhook-Id"),
		typeHeader: named("X-Shopify-Topic", "Shopify-Topic"),
		forward: named("X-Shopify-Shop-Domain", "X-Shopify-API-Version", "X-Shopify-Event-Id", "X-Shopify-Triggered-At", "X-Shopify-Sub-Topic", "X-Shopify-Name",
			"Shopify-Shop-Domain", "Shopify-API-Version", "Shopify-Event-Id", "Shopify-Triggered-At", "Shopify-Handle", "Shopify-Action", "Shopify-Resource-Id"),
	},
	"slack": {
		schemes: []scheme{{
			header: named("X-Slack-Signature"), prefix: "v0=", timestamp: named("X-Slack-Request-Timestamp"),
			signed: mustTemplate("v0:{timestamp}:{body}"), algorithm: hmacSHA256, encoding: inHex,
		}},
		id:        lateField("event_id"),
		eventType: slackType,
		forward:   named("X-Slack-Retry-Num", "X-Slack-Retry-Reason"),
		challenge: slackSSLCheck,
		open:      openSlack,
	},
	"square": {
		schemes:   []scheme{{header: named("x-square-hmacsha256-signature"), signed: mustTemplate("{url}{body}"), algorithm: hmacSHA256, encoding: inBase64}},
		id:        field("event_id"),
		eventType: field("type"),
		forward:   named("square-environment", "square-version", "square-initial-delivery-timestamp", "square-retry-number", "square-retry-reason"),
	},
	"standard-webhooks": standardWebhooks("webhook", "svix"),
	"stripe": {
		schemes: []scheme{{
			header: named("Stripe-Signature"), separator: ",", timestampPrefix: "t=", prefix: "v1=",
			signed: mustTemplate("{timestamp}.{body}"), algorithm: hmacSHA256, encoding: inHex,
		}},
		id:        field("id"),
		eventType: lateField("type"),
	},
	"twilio": {
		schemes:   []scheme{twilioScheme(hmacSHA1, not(twilioAsksSHA256)), twilioScheme(hmacSHA256, twilioAsksSHA256)},
		idHeader:  named("I-Twilio-Idempotency-Token"),
		reply:     Reply{http.StatusOK, http.Header{"Content-Type": {"text/xml"}}, []byte("<Response/>")},
		allowsGET: true,
		open:      openTwilio,
		prepare:   prepareTwilio,
	},
	"zoom": {
		schemes: []scheme{{
			header: named("x-zm-signature"), prefix: "v0=", timestamp: named("x-zm-request-timestamp"),
			signed: mustTemplate("v0:{timestamp}:{body}"), algorithm: hmacSHA256, encoding: inHex,
		}},
		retriesFor: 90 * time.Minute,
		eventType:  field("event"),
		forward:    named("x-zm-request-id", "x-zm-trackingid"),
		open:       openZoom,
	},
}

var bodyOnly = mustTemplate("{body}")

func shopifyScheme(applies func(http.Header) bool, names ...string) scheme {
	return scheme{header: named(names...), signed: bodyOnly, algorithm: hmacSHA256, encoding: inBase64, applies: applies}
}

// shopifyEvents is the newer kind of delivery, whose header Shopify's SDK reads first.
func shopifyEvents(h http.Header) bool { return h.Get("Shopify-Hmac-Sha256") != "" }

func beforeDot(eventType string) string {
	event, _, _ := strings.Cut(eventType, ".")
	return event
}

// gitlabEvent turns merge_request into "Merge Request Hook".
func gitlabEvent(kind string) string {
	if strings.HasSuffix(kind, " Hook") {
		return kind
	}
	if kind == "build" {
		return "Job Hook"
	}
	var name strings.Builder
	for word := range strings.FieldsFuncSeq(kind, func(r rune) bool { return r == '_' }) {
		first := string([]rune(word)[0])
		name.WriteString(strings.ToUpper(first) + strings.TrimPrefix(word, first) + " ")
	}
	return name.String() + "Hook"
}

var hubspotEscapes = strings.NewReplacer("%3A", ":", "%2F", "/", "%3F", "?", "%40", "@", "%21", "!", "%24", "$",
	"%27", "'", "%28", "(", "%29", ")", "%2A", "*", "%2C", ",", "%3B", ";")

func hubspotURL(url string) []string { return []string{hubspotEscapes.Replace(url)} }

func hasPrefix(prefix string) func(string) bool {
	return func(s string) bool { return strings.HasPrefix(s, prefix) }
}

func not[T any](holds func(T) bool) func(T) bool { return func(v T) bool { return !holds(v) } }
