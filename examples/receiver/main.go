// Command receiver is an endpoint that verifies each delivery with ENDPOINT_SECRET, and prints it.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/hooklab/hooklab/pipeline"
	"github.com/hooklab/hooklab/signature"
)

func main() {
	verifier, err := signature.NewVerifier(signature.Config{
		Provider: "standard-webhooks", Secrets: []string{os.Getenv("ENDPOINT_SECRET")},
	})
	if err != nil {
		log.Fatal("ENDPOINT_SECRET: ", err)
	}
	show := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the middleware holds it in memory
		fmt.Printf("verified %s %s\n", r.Header.Get("Hooklab-Event-Type"), body)
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:9090", pipeline.Middleware(verifier, pipeline.Options{})(show)))
}
