package accounts

import (
	"context"
	"strings"

	"shorturl/app/internal/fault"
	"shorturl/kv"
)

const noSuchTenant = `There is no tenant %d. "shorturl tenant list" shows those that exist.`

// InTenant returns the actor as it acts in the tenant that a call names. 0 names none.
func (s *Service) InTenant(ctx context.Context, actor Actor, tenantID int64) (Actor, error) {
	if tenantID == 0 || tenantID == actor.TenantID {
		return actor, nil
	}
	if !actor.Can(Administer) {
		return actor, fault.New(fault.Forbidden, "Only an admin may act in another tenant. Leave TenantId out.")
	}
	actor.TenantID = tenantID
	_, err := s.Tenant(ctx, actor)
	return actor, err
}

// Tenant returns the tenant that the actor acts in.
func (s *Service) Tenant(ctx context.Context, actor Actor) (kv.Tenant, error) {
	tenant, err := s.store.Tenant(ctx, actor.TenantID)
	return tenant, absent(err, noSuchTenant, actor.TenantID)
}

// Tenants lists all tenants.
func (s *Service) Tenants(ctx context.Context, actor Actor) ([]kv.Tenant, error) {
	if err := actor.Require(Administer); err != nil {
		return nil, err
	}
	return s.store.Tenants(ctx)
}

// AddTenant makes a tenant.
func (s *Service) AddTenant(ctx context.Context, actor Actor, name string) (kv.Tenant, error) {
	name, err := tenantName(actor, name)
	if err != nil {
		return kv.Tenant{}, err
	}
	return s.addTenant(ctx, actor, kv.Tenant{Name: name})
}

func (s *Service) addTenant(ctx context.Context, actor Actor, tenant kv.Tenant) (kv.Tenant, error) {
	tenant, err := s.store.AddTenant(ctx, tenant)
	if err == nil {
		s.record(ctx, actor, ActionTenant, tenant.ID, "added "+tenant.Name)
	}
	return tenant, err
}

// RenameTenant changes a tenant's name.
func (s *Service) RenameTenant(ctx context.Context, actor Actor, id int64, name string) (kv.Tenant, error) {
	name, err := tenantName(actor, name)
	if err != nil {
		return kv.Tenant{}, err
	}
	tenant, err := s.store.RenameTenant(ctx, id, name)
	if err == nil {
		s.record(ctx, actor, ActionTenant, id, "renamed to "+name)
	}
	return tenant, absent(err, noSuchTenant, id)
}

// tenantName checks that the actor may name a tenant so.
func tenantName(actor Actor, name string) (string, error) {
	if err := actor.Require(Administer); err != nil {
		return "", err
	}
	if strings.TrimSpace(name) == "" {
		return "", fault.Invalid("Name", "is required")
	}
	return fault.Line("Name", name, maxLabelLength)
}
