package signature_test

import (
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/signature"
)

func ExampleVerifier_Verify() {
	verifier, err := signature.NewVerifier(signature.Config{Provider: "github", Secrets: []string{"It's a Secret to Everybody"}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := verifier.Verify(signature.Request{
		Header: http.Header{
			"X-Github-Event":      {"ping"},
			"X-Hub-Signature-256": {"sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"},
		},
		Body: payload.New([]byte("Hello, World!"), "text/plain", "", 0),
	}, time.Now())
	fmt.Println(result.Type, err)
	// Output: ping <nil>
}

func ExampleSigner_Sign() {
	signer, err := signature.NewSigner(signature.Config{Provider: "github", Secrets: []string{"It's a Secret to Everybody"}})
	if err != nil {
		log.Fatal(err)
	}
	signed, err := signer.Sign(signature.Message{Type: "ping", Body: []byte("Hello, World!")}, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	for _, h := range signed.Headers {
		fmt.Println(h.Name+":", h.Value)
	}
	// Output:
	// X-Hub-Signature-256: sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17
	// X-GitHub-Event: ping
}

func ExampleDiagnose() {
	finding := signature.Diagnose(signature.Config{Provider: "github", Secrets: []string{"It's a Secret to Everybody"}}, signature.Request{
		Header: http.Header{"X-Hub-Signature-256": {"sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}},
		Body:   payload.New([]byte("Hello, World!\n"), "text/plain", "", 0),
	}, time.Now())
	fmt.Println(finding.Code+":", finding.Detail)
	// Output: newline_added: the body has a trailing newline that was not signed
}
