package pipeline_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline"
	"github.com/hooklab/hooklab/pipeline/route"
	"github.com/hooklab/hooklab/pipeline/transform"
	"github.com/hooklab/hooklab/signature"
)

func ExampleMiddleware() {
	config := signature.Config{Provider: "github", Secrets: []string{"read this from the environment"}}
	verifier, err := signature.NewVerifier(config)
	if err != nil {
		log.Fatal(err)
	}
	ref := payload.MustPath("ref")
	handler := pipeline.Middleware(verifier, pipeline.Options{})(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		hook := pipeline.FromContext(r.Context())
		fmt.Println("handling", hook.Type, "to", hook.Body.Get(ref).Text())
	}))

	// Play GitHub: the same delivery twice, then with a changed body.
	signer, _ := signature.NewSigner(config)
	signed, _ := signer.Sign(signature.Message{ID: "1", Type: "push", Body: []byte(`{"ref":"main"}`)}, time.Now())
	for _, body := range [][]byte{signed.Body, signed.Body, []byte(`{"ref":"evil"}`)} {
		r, w := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body)), httptest.NewRecorder()
		for _, h := range signed.Headers {
			r.Header.Set(h.Name, h.Value)
		}
		handler.ServeHTTP(w, r)
		fmt.Println(w.Code)
	}
	// Output:
	// handling push to main
	// 200
	// 200
	// 401
}

func ExamplePlan() {
	gold, err := route.Compile(route.Spec{
		Types: []string{"order.*"},
		When:  []route.Condition{{Path: "tier", Equals: json.RawMessage(`"gold"`)}},
	})
	if err != nil {
		log.Fatal(err)
	}
	anonymous, err := transform.Compile([]transform.Op{{Remove: "email"}}, transform.Budget{})
	if err != nil {
		log.Fatal(err)
	}
	body := payload.New([]byte(`{"total": 1.10, "email": "a@example.com", "tier": "gold"}`), "application/json", "", 0)
	deliveries, err := pipeline.Plan(&pipeline.Event{Type: "order.paid", Body: body},
		[]*pipeline.Route{{To: "analytics", Match: gold, Transform: anonymous}})
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range deliveries {
		fmt.Println(d.Route.To, string(d.Body))
	}
	// Output: analytics {"total": 1.10, "tier": "gold"}
}
