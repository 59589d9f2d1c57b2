package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
)

// The kinds of record, as in Change.Kind and model.Record.Kind.
const (
	RecordTenant   = "tenant"
	RecordSource   = "source"
	RecordEndpoint = "endpoint"
	RecordRoute    = "route"
	RecordContract = "contract"
	RecordToken    = "token"
	RecordSettings = "settings"
	recordKey      = "key"
)

// state is what the catalog itself notes about a resource.
type state struct {
	Consumer string `json:"consumer,omitempty"`
	// Source and Endpoint bind by id, so that a new resource of an old name inherits nothing.
	Source   model.ID `json:"source,omitempty"`
	Endpoint model.ID `json:"endpoint,omitempty"`
	Updated  int64    `json:"updated,omitempty"` // Unix milliseconds
	FromFile bool     `json:"from_file,omitempty"`
	// Dormant is a source or endpoint that has left the file, and may return.
	Dormant bool `json:"dormant,omitempty"`
	Paused  bool `json:"paused,omitempty"`
	// SecretURL is a URL that came from a variable or a file.
	SecretURL bool `json:"secret_url,omitempty"`
}

// resource is a record, decoded and decrypted.
type resource struct {
	id                 model.ID
	tenant, kind, name string
	deleted            bool
	state
	spec json.RawMessage
	keyring
}

// The two halves of a record. A spec that can hold a credential anywhere (in a
// header, a URL, a passcode) is encrypted whole, so that none can be overlooked.
type (
	clearPart struct {
		state
		Spec json.RawMessage `json:"spec,omitempty"`
	}
	sealedPart struct {
		keyring
		Spec json.RawMessage `json:"spec,omitempty"`
	}
)

func (r *resource) purpose() string {
	return "record " + r.kind + " " + r.tenant + " " + strconv.FormatInt(int64(r.id), 10)
}

func (r *resource) seal(cipher *secret.Cipher) model.Record {
	record := model.Record{ID: r.id, Tenant: r.tenant, Kind: r.kind, Name: r.name, Deleted: r.deleted}
	part := clearPart{state: r.state}
	switch {
	case r.deleted:
	case r.kind == RecordTenant || r.kind == RecordRoute || r.kind == RecordContract:
		part.Spec = r.spec
	default:
		record.Secrets = cipher.Seal(r.purpose(), encode(sealedPart{r.keyring, r.spec}))
	}
	record.Spec = string(encode(part))
	return record
}

func unseal(record model.Record, cipher *secret.Cipher) (*resource, error) {
	r := &resource{id: record.ID, tenant: record.Tenant, kind: record.Kind, name: record.Name, deleted: record.Deleted}
	if r.deleted {
		return r, nil
	}
	var part clearPart
	if err := json.Unmarshal([]byte(record.Spec), &part); err != nil {
		return nil, r.unreadable(err)
	}
	r.state, r.spec = part.state, part.Spec
	if len(record.Secrets) == 0 {
		return r, nil
	}
	var sealed sealedPart
	plain, err := cipher.Open(r.purpose(), record.Secrets)
	if err == nil {
		err = json.Unmarshal(plain, &sealed)
	}
	if err != nil {
		return nil, r.unreadable(err)
	}
	r.keyring, r.spec = sealed.keyring, sealed.Spec
	return r, nil
}

func (r *resource) unreadable(err error) error {
	return fmt.Errorf("%s %q of tenant %q: %w", r.kind, r.name, r.tenant, err)
}

// specOf decodes a resource's spec, which is empty for a new one.
func specOf[S any](r *resource) (spec S, err error) {
	if len(r.spec) > 0 {
		err = json.Unmarshal(r.spec, &spec)
	}
	return spec, err
}

// encode writes a validated value. It leaves <, > and & as they are, since a
// transform's values reach receivers byte for byte.
func encode[T any](value T) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("catalog: encoding %T: %v", value, err))
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}
