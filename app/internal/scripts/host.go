package scripts

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"path"

	"shorturl/app/internal/accounts"
	"shorturl/app/internal/codes"
	"shorturl/app/internal/fault"
	"shorturl/kv"
	"shorturl/scripting"
)

// Host makes the shortenedUrls object of a function that calls the API. The function gets a well-formed code, or ""
// for create and list, and refuses with a *fault.Error.
type Host func(ctx context.Context, action, code string, body json.RawMessage) (json.RawMessage, error)

// Do implements scripting.Host. Like the command line, it takes a whole short URL for a code.
func (h Host) Do(ctx context.Context, action, code string, body json.RawMessage) (json.RawMessage, error) {
	if shortURL, err := url.Parse(code); err == nil && shortURL.Host != "" {
		code = path.Base(shortURL.Path)
	}
	if action != "create" && action != "list" && !codes.Valid(codes.Normalize(code)) {
		return nil, &scripting.Refusal{ErrorCode: string(fault.NotFound), Message: "No link has the code " + fault.Quote(code) + "."}
	}
	response, err := h(ctx, action, code, body)
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return nil, &scripting.Refusal{ErrorCode: string(refusal.Code), Message: refusal.Message}
	}
	return response, err
}

// host lets a script act as an editor of a tenant, under a name that no user can have.
func (s *Set) host(sc *script, tenantID int64, address string) Host {
	return func(ctx context.Context, action, code string, body json.RawMessage) (json.RawMessage, error) {
		actor := accounts.Actor{
			Name: "script:" + sc.Name, Role: kv.RoleEditor, TenantID: tenantID, Address: address, InHook: sc.lane != scripting.TaskLane,
		}
		if action == "create" { // run_in_tenant may name a tenant that was never added
			if _, err := s.Accounts.Tenant(ctx, actor); err != nil {
				return nil, fault.From(err)
			}
		}
		reply := s.API.Call(ctx, actor, path.Join(Controller, code, action), body)
		if reply.ErrorCode != "" {
			return nil, &fault.Error{Code: reply.ErrorCode, Message: reply.Message}
		}
		return json.Marshal(reply.Response)
	}
}
