package console_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestAConsumerCannotUseWhatItsTenantSetUp(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, openToTest+`
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints: [{name: inside, url: "`+receiver.URL+`/inside", consumer: ann}]
`)
		g.Manage("PUT", "endpoints/keyed", `{"url":"`+receiver.URL+`/keyed","consumer":"ann","headers":{"Authorization":"Bearer tenants"}}`).Expect(http.StatusCreated)
		g.Manage("PUT", "endpoints/plain", `{"url":"`+receiver.URL+`/plain","consumer":"ann"}`).Expect(http.StatusCreated)
		portal, v := portalPath(t, g, gatewaytest.AdminToken, "ann", "")+"/endpoints/", &visitor{t: t, g: g}

		v.send("POST", portal+"keyed/edit", "do=save&url="+receiver.URL+"/elsewhere").refused(http.StatusConflict, "set up for you")
		for _, name := range []string{"inside", "keyed"} {
			for _, forged := range []string{"test_type=invoice.paid", `test_body={"paid":true}`} {
				v.send("POST", portal+name, "do=test&"+forged).refused(http.StatusConflict, "set up for you")
			}
			v.open(portal + name).hides("test_body").submit("test").Expect(http.StatusOK)
			if got := receiver.Next().Body; !strings.HasPrefix(got, `{"test":true`) {
				t.Errorf("%s got %s", name, got)
			}
		}
		v.open(portal+"plain").submit("test", "test_body", `{"mine":1}`).Expect(http.StatusOK)
		if got := receiver.Next().Body; got != `{"mine":1}` {
			t.Errorf("the customer's own endpoint got %s", got)
		}

		status := 0
		for i := 0; i < 130 && status != http.StatusTooManyRequests; i++ {
			status = v.send("POST", portal+"plain", "do=retry").Status
		}
		if status != http.StatusTooManyRequests {
			t.Errorf("a flood of forms ends in %d", status)
		}
	})
}

func TestFewLargeFormsAreReadAtOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, "sources: [{name: app, type: application, token_env: APP_TOKEN}]")
		_, viewer := roleToken(g, "viewer")
		v, large := signedIn(t, g, viewer), `do=try&source=app&body="`+strings.Repeat("a", 70<<10)+`"`
		var stalled []net.Conn
		for range 2 {
			conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL, "http://"))
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			fmt.Fprintf(conn, "POST %stester HTTP/1.1\r\nHost: %s\r\nCookie: %s\r\nExpect: 100-continue\r\n"+
				"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n\r\n", home, conn.RemoteAddr(), v.cookie, len(large))
			if _, err := io.ReadFull(conn, make([]byte, 1)); err != nil { // the gateway has begun to read
				t.Fatal(err)
			}
			stalled = append(stalled, conn)
		}
		v.send("POST", home+"tester", large).refused(http.StatusServiceUnavailable, "large forms")
		v.send("POST", home+"tester", "do=try&source=app").Expect(http.StatusOK)
		stalled[0].Close()
		g.Await("room for a large form", func() bool { return v.send("POST", home+"tester", large).Status == http.StatusOK })
	})
}
