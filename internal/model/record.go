package model

import "time"

// DefaultTenant always exists, and owns what the config file declares.
const DefaultTenant = "default"

// Record is one entry of the catalog as it is stored: a tenant, source,
// endpoint, route, token, contract or the settings. The store does not look inside it.
type Record struct {
	ID      ID
	Tenant  string
	Kind    string
	Name    string
	Spec    string // JSON, without secrets
	Secrets []byte // encrypted
	// Deleted records stay, so that other nodes learn of the deletion.
	Deleted bool
	// Version is the catalog's version when the record was last saved.
	Version int64
}

// AuditEntry says who changed what.
type AuditEntry struct {
	ID      ID
	Tenant  string
	At      time.Time
	Actor   string // a token's id, "admin", "config file" or a consumer; never a credential
	Action  string // such as "endpoint.rotate"
	Subject string // the name or id of what was changed
	Detail  string // names fields, never secrets
}

// CatalogChange is saved in one transaction.
type CatalogChange struct {
	// Base is the catalog's version that the change was validated against.
	Base    int64
	Records []Record
	Audit   []AuditEntry
}
