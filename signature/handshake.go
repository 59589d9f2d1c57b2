package signature

import (
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
)

// maxChallenge bounds the bodies that are searched for a handshake.
const maxChallenge = 4 << 10

var jsonHeader = http.Header{"Content-Type": {"application/json"}}

func jsonReply(fields map[string]string) Reply {
	return Reply{http.StatusOK, jsonHeader, must(json.Marshal(fields))}
}

func slackSSLCheck(_ *Verifier, r Request) (Reply, bool) {
	if len(r.Body.Raw) > maxChallenge || !isForm(r.Body.ContentType) {
		return Reply{}, false
	}
	return Reply{Status: http.StatusOK}, formValue(string(r.Body.Raw), "ssl_check") == "1"
}

func openSlack(_ *Verifier, _ *claim, res *Result) error {
	if len(res.Body.Raw) <= maxChallenge && lookup(res.Body, "type").Str == "url_verification" {
		res.Handshake, res.Reply = true, jsonReply(map[string]string{"challenge": lookup(res.Body, "challenge").Str})
	}
	return nil
}

var slackType = firstOf(field("event.type"), field("type"), func(e event) string {
	if lookup(e.body, "command").Exists() {
		return "slash_command"
	}
	return ""
})

// openZoom answers with an HMAC of the caller's text under the signing key.
// Done before verifying, that would sign any event for anyone.
func openZoom(_ *Verifier, c *claim, res *Result) error {
	if lookup(res.Body, "event").Str == "endpoint.url_validation" {
		token := lookup(res.Body, "payload.plainToken").Str
		res.Handshake = true
		res.Reply = jsonReply(map[string]string{"plainToken": token, "encryptedToken": hex.EncodeToString(hmacSum(c.key.raw, token))})
	}
	return nil
}

// openDiscord tells two products apart: type 1 is a ping among interactions, but an event among webhook events.
func openDiscord(_ *Verifier, _ *claim, res *Result) error {
	switch kind := lookup(res.Body, "type").Raw; {
	case kind == "0":
		res.Handshake, res.Reply = true, Reply{Status: http.StatusNoContent, Header: jsonHeader}
	case lookup(res.Body, "event").IsObject():
	case kind == "1":
		res.Handshake, res.Reply = true, Reply{http.StatusOK, jsonHeader, []byte(`{"type":1}`)}
	default:
		res.Reply = Reply{Status: http.StatusAccepted} // the application answers through Discord's callback API
	}
	return nil
}

var (
	discordInteractions = map[string]string{
		"2": "interaction.application_command", "3": "interaction.message_component",
		"4": "interaction.autocomplete", "5": "interaction.modal_submit",
	}
	discordType = firstOf(
		field("event.type"),
		func(e event) string { return discordInteractions[lookup(e.body, "type").Raw] },
		func(event) string { return "interaction" },
	)
)

var textHeader = http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "X-Content-Type-Options": {"nosniff"}}

func metaChallenge(v *Verifier, r Request) (Reply, bool) {
	if r.Method != http.MethodGet || v.token == "" {
		return Reply{}, false
	}
	query, _ := url.ParseQuery(queryOf(r.URL))
	if query.Get("hub.mode") != "subscribe" || !sameSecret([]byte(query.Get("hub.verify_token")), []byte(v.token)) {
		return Reply{}, false
	}
	return Reply{http.StatusOK, textHeader, []byte(query.Get("hub.challenge"))}, true
}
