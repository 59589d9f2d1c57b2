package catalog

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hooklab/hooklab/internal/contract"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/pipeline"
)

// ContractSpec is one version of a contract, as users write it.
type ContractSpec struct {
	Type        string          `json:"type" doc:"The event type, exactly."`
	Description string          `json:"description,omitempty" doc:"What the event means, for the portal's catalogue."`
	Schema      json.RawMessage `json:"schema,omitempty" file:"either" doc:"A JSON Schema (2020-12) for the body."`
	Headers     []string        `json:"headers,omitempty" doc:"Headers that must be present."`
	MaxBytes    Size            `json:"max_bytes,omitempty" doc:"The largest body, after decompression."`
}

type numberedContract struct {
	ContractSpec
	Version int `json:"version"`
}

type contractVersion struct {
	eventType string
	number    int
	contract  *contract.Contract
}

func (s ContractSpec) rules(c checker) contract.Spec {
	return contract.Spec{Schema: s.Schema, Headers: s.Headers, MaxBytes: c.at("max_bytes").size(s.MaxBytes, 0, "1", maxBodyLimit)}
}

// Rules gives what the version asks of an event.
func (s ContractSpec) Rules() (contract.Spec, error) {
	c := newChecker()
	rules := s.rules(c)
	return rules, c.err("contract")
}

func compileContract(c checker, spec ContractSpec) *contract.Contract {
	c.at("type").adopt(pipeline.CheckType(spec.Type))
	if spec.Type == "" {
		c.at("type").rejectf("is required")
	} else if strings.Contains(spec.Type, "*") {
		c.at("type").rejectf("%s is a pattern, and a contract is for one exact type", quote(spec.Type))
	}
	if len(spec.Description) > maxCredential {
		c.at("description").rejectf("is longer than %d bytes", maxCredential)
	}
	compiled, err := contract.Compile(spec.rules(c))
	c.adopt(err)
	return compiled
}

func compileContractVersion(c checker, spec numberedContract) *contractVersion {
	return &contractVersion{spec.Type, spec.Version, compileContract(c, spec.ContractSpec)}
}

func (c *Catalog) openContract(e *entry) (numberedContract, error) {
	r, err := c.open(e)
	if err != nil {
		return numberedContract{}, err
	}
	return specOf[numberedContract](r)
}

// nextContract makes the version that follows the newest.
func (ch *change) nextContract(tenant, source string, sourceID model.ID, spec ContractSpec) *resource {
	version := 1
	if newest := compiled[contractVersion](ch.newestContract(sourceID, spec.Type)); newest != nil {
		version = newest.number + 1
	}
	r := ch.create(RecordContract, tenant, fmt.Sprintf("%s/%s@%d", source, spec.Type, version))
	r.Source, r.spec = sourceID, encode(numberedContract{spec, version})
	return r
}
