package kv

import "time"

// What every store has from its first start.
const (
	DefaultTenantID = 1
	AdminName       = "admin"
)

// MaxSessionsPerUser bounds how many browsers one user is signed in on.
const MaxSessionsPerUser = 20

// Tenant owns links, users and audit records.
type Tenant struct {
	ID   int64
	Name string
	// ExternalID ties the tenant to one of another system.
	ExternalID string `json:",omitzero"`
}

// Role says what a user may do.
type Role string

// The roles.
const (
	RoleCreator Role = "creator"
	RoleViewer  Role = "viewer"
	RoleEditor  Role = "editor"
	RoleAdmin   Role = "admin"
)

// User is a local account. Names are unique across tenants.
type User struct {
	Name         string
	TenantID     int64
	Role         Role
	PasswordHash string `json:",omitzero"`
	// SSO lets a trusted proxy's header sign in as this user.
	SSO bool `json:",omitzero"`
}

// Key is an API key. ID is its public part; the whole key is kept only as Hash.
type Key struct {
	ID        string
	Hash      string
	User      string
	Note      string `json:",omitzero"`
	CreatedAt time.Time
}

// Session is a sign-in to the console.
type Session struct {
	TokenHash string
	User      string
	CreatedAt time.Time
	ExpiresAt time.Time
}
