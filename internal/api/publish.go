package api

import (
	"net/http"
	"strconv"

	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/problem"
)

var jsonContentType = []string{"application/json"}

func (a *API) publish(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		wrongMethod(w)
		return
	}
	source := a.Catalog.SourceByToken(bearerToken(r.Header.Get("Authorization")))
	if source == nil {
		w.Header().Set("WWW-Authenticate", "Bearer")
		a.refuse(w, a.Intake.Refuse(intake.Refusal{}, problem.New(http.StatusUnauthorized, "unauthorized", "the request has no token of an application source",
			"Send Authorization: Bearer and the token of a source of type application. Admin and role tokens do not publish.")))
		return
	}
	raw, room, err := a.bodies.read(w, r, source.Tenant, source.BodyLimit)
	defer room.release()
	if err != nil {
		a.refuse(w, a.Intake.Refuse(intake.Refusal{Source: source, Header: r.Header, Size: r.ContentLength}, err))
		return
	}
	receipt, err := a.Intake.Publish(r.Context(), source, r.PathValue("type"), r.Header, raw)
	if err != nil {
		a.refuse(w, err)
		return
	}

	w.Header()["Content-Type"] = jsonContentType
	if !receipt.Duplicate {
		w.WriteHeader(http.StatusAccepted)
	}
	_, _ = w.Write([]byte(`{"id":"` + receipt.EventID.Text(model.EventPrefix) + `","duplicate":` +
		strconv.FormatBool(receipt.Duplicate) + `,"deliveries":` + strconv.Itoa(receipt.Deliveries) + "}\n"))
}
