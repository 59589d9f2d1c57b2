package signaturetest

// sample is a small event in its provider's shape. $ID stands for its id.
type sample struct {
	eventType, body string
	noID            bool
}

var samples = map[string]sample{
	"bitbucket":         {eventType: "repo:push", body: `{"push":{"id":"$ID"}}`},
	"discord":           {eventType: "ENTITLEMENT_CREATE", noID: true, body: `{"version":1,"type":1,"event":{"type":"ENTITLEMENT_CREATE","data":{"id":"$ID"}}}`},
	"feishu":            {eventType: "im.message.receive_v1", body: `{"schema":"2.0","header":{"event_id":"$ID","event_type":"im.message.receive_v1"},"event":{}}`},
	"gitea":             {eventType: "issues.opened", body: `{"action":"opened","issue":{"id":"$ID"}}`},
	"github":            {eventType: "issues.opened", body: `{"action":"opened","issue":{"node_id":"$ID"}}`},
	"gitlab":            {eventType: "merge_request", body: `{"object_kind":"merge_request","object_attributes":{"id":"$ID"}}`},
	"hmac":              {eventType: "order.paid", body: `{"order":"$ID"}`},
	"hubspot":           {eventType: "contact.creation", noID: true, body: `[{"eventId":"$ID","subscriptionType":"contact.creation","attemptNumber":0}]`},
	"linear":            {eventType: "Issue.create", body: `{"action":"create","type":"Issue","data":{"id":"$ID"}}`},
	"mailgun":           {eventType: "delivered", noID: true, body: `{"event-data":{"id":"$ID","event":"delivered"}}`}, // each signing has a new token
	"meta":              {eventType: "page.feed", noID: true, body: `{"object":"page","entry":[{"id":"$ID","changes":[{"field":"feed","value":{}}]}]}`},
	"paddle":            {eventType: "transaction.paid", body: `{"event_id":"$ID","event_type":"transaction.paid","data":{}}`},
	"razorpay":          {eventType: "payment.captured", body: `{"entity":"event","event":"payment.captured","payload":{"id":"$ID"}}`},
	"sendgrid":          {eventType: "delivered", body: `[{"event":"delivered","sg_event_id":"$ID"}]` + "\r\n"},
	"shopify":           {eventType: "orders/create", body: `{"name":"$ID","total_price":"10.50"}`},
	"slack":             {eventType: "app_mention", body: `{"type":"event_callback","event_id":"$ID","event":{"type":"app_mention"}}`},
	"square":            {eventType: "payment.created", body: `{"type":"payment.created","event_id":"$ID","data":{}}`},
	"standard-webhooks": {eventType: "contact.created", body: `{"type":"contact.created","data":{"id":"$ID"}}`},
	"stripe":            {eventType: "invoice.paid", body: `{"id":"$ID","object":"event","data":{"object":{}},"type":"invoice.paid"}`},
	"token":             {eventType: "order.paid", body: `{"order":"$ID"}`},
	"twilio":            {body: `MessageSid=$ID&From=%2B15555550101&Body=hi`},
	"zoom":              {eventType: "meeting.started", noID: true, body: `{"event":"meeting.started","payload":{"object":{"uuid":"$ID"}}}`},
}
