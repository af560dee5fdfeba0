package kv

// Record is one item of a dump. Exactly one field is set.
type Record struct {
	Tenant *Tenant `json:",omitzero"`
	User   *User   `json:",omitzero"`
	Key    *Key    `json:",omitzero"`
	// Counter is the last number leased for sequential codes.
	Counter   uint64       `json:",omitzero"`
	Link      *LinkRecord  `json:",omitzero"`
	Tombstone *Tombstone   `json:",omitzero"`
	TenantDay *TenantDay   `json:",omitzero"`
	Audit     *AuditRecord `json:",omitzero"`
}

// LinkRecord is a link with its visit totals, and its history and statistics oldest first.
type LinkRecord struct {
	Link
	History []Revision `json:",omitempty"`
	Days    []Day      `json:",omitempty"`
}

// TenantDay is one day of a tenant's statistics.
type TenantDay struct {
	TenantID int64
	Day
}

// MaxFaults bounds the faults that a CheckReport lists.
const MaxFaults = 100

// CheckReport is the result of a Check. The store is sound if it has no Faults.
type CheckReport struct {
	Links  int64
	Faults []string
}
