package api_test

import (
	"flag"
	"net/http"
	"os"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

//go:generate go test -run TestTheOpenAPIDocumentIsCheckedIn -update
var update = flag.Bool("update", false, "write "+checkedInDocument+" anew")

const checkedInDocument = "../../docs/openapi.json"

func servedDocument(g *gatewaytest.Gateway) gatewaytest.Response {
	return g.Do(get, "/api/v1/openapi.json", "").Expect(http.StatusOK)
}

func TestTheOpenAPIDocumentIsCheckedIn(t *testing.T) {
	t.Parallel()
	served := servedDocument(gatewaytest.Start(t, storetest.SQLite.New(t), "")).Body
	if *update {
		if err := os.WriteFile(checkedInDocument, []byte(served), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if saved, err := os.ReadFile(checkedInDocument); err != nil || string(saved) != served {
		t.Error("docs/openapi.json is not what the code serves. Run `go generate ./internal/api` and commit it; that also settles a merge conflict in it.")
	}
}
