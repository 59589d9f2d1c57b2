package signature

import (
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/hooklab/hooklab/problem"
)

// maxChallenge bounds the bodies that are parsed for a handshake that needs no signature.
const maxChallenge = 4 << 10

var jsonHeader = http.Header{"Content-Type": {"application/json"}}

func jsonReply(fields map[string]string) Reply {
	return Reply{http.StatusOK, jsonHeader, must(json.Marshal(fields))}
}

func slackSSLCheck(_ *Verifier, r Request) (*Reply, error) {
	if len(r.Body.Raw) > maxChallenge || !isForm(r.Body.ContentType) || formValue(string(r.Body.Raw), "ssl_check") != "1" {
		return nil, nil
	}
	return &Reply{Status: http.StatusOK}, nil
}

func openSlack(_ *Verifier, _ *claim, res *Result) error {
	if slackEnvelope(event{body: res.Body}) == "url_verification" {
		res.Handshake, res.Reply = true, jsonReply(map[string]string{"challenge": lookup(res.Body, "challenge").Str})
	}
	return nil
}

var slackEnvelope = lateField("type")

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

func metaChallenge(v *Verifier, r Request) (*Reply, error) {
	if r.Method != http.MethodGet {
		return nil, nil
	}
	query, _ := url.ParseQuery(queryOf(r.URL))
	switch token := query.Get("hub.verify_token"); {
	case query.Get("hub.mode") != "subscribe" || token == "":
		return nil, missing("the query's hub.verify_token, with hub.mode=subscribe,")
	case !sameSecret([]byte(token), []byte(v.token)):
		return nil, problem.New(http.StatusUnauthorized, CodeMismatch, "the query's hub.verify_token is not the source's verification token",
			"Set the source's verification token to the Verify Token that you gave Meta. It is not the App Secret.")
	}
	return &Reply{http.StatusOK, textHeader, []byte(query.Get("hub.challenge"))}, nil
}
