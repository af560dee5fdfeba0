package scripts

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"shorturl/app/internal/accounts"
	"shorturl/app/internal/api"
	"shorturl/app/internal/fault"
	"shorturl/app/internal/schedule"
	"shorturl/scripting"
)

func (s *Set) job(sc *script) schedule.Job {
	job := schedule.Job{Name: "script:" + sc.Name, Due: schedule.Every(sc.Every.Duration)}
	if len(sc.Times) > 0 {
		job.Due = schedule.Daily(sc.Times, s.config.Server.TimeZone.Location)
	}
	job.Run = func(ctx context.Context) (int64, error) {
		result, err := s.run(ctx, sc, accounts.Actor{}, scripting.Call{Context: scripting.Context{TenantID: sc.RunInTenant}}, nil)
		if err == nil && result.Refused {
			err = fmt.Errorf("%s: %s", sc.shownPath, result.Refusal)
		}
		return 0, err
	}
	return job
}

// serveCall answers POST /api/scripts/{name}/run. Another tenant's script looks absent.
func (s *Set) serveCall(ctx context.Context, call *api.Call) (any, error) {
	caller := call.Actor
	if !caller.Can(accounts.EditLinks) {
		return nil, fault.New(fault.Forbidden, "The role %s may not run scripts. Ask an administrator for the role editor.", caller.Role)
	}
	i := slices.IndexFunc(s.all, func(sc *script) bool {
		return sc.On == "call" && sc.Name == call.Item && (sc.RunInTenant == caller.TenantID || caller.Can(accounts.Administer))
	})
	if i < 0 {
		return nil, fault.New(fault.NotFound, `No script with on = "call" has the name %s.`, fault.Quote(call.Item))
	}
	body, err := bodyForScript(call.Raw)
	if err != nil {
		return nil, err
	}
	sc := s.all[i]
	result, err := s.ask(ctx, sc, caller, scripting.Call{Context: scripting.Context{TenantID: sc.RunInTenant, Body: body}}, nil)
	if result.Value == nil || string(result.Value) == "null" {
		return nil, err
	}
	return result.Value, nil
}

// bodyForScript returns a call's body without the caller's key, and with its other members in their order.
func bodyForScript(raw []byte) (json.RawMessage, error) {
	raw = bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff")))
	switch {
	case len(raw) == 0:
		return json.RawMessage("{}"), nil
	case !json.Valid(raw) || !utf8.Valid(raw):
		return nil, fault.New(fault.InvalidRequest, "The body must be JSON, in UTF-8.")
	case raw[0] != '{':
		return raw, nil
	}
	var kept [][]byte
	decoder := json.NewDecoder(bytes.NewReader(raw))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		start := decoder.InputOffset()
		token, _ := decoder.Token() // if it fails, so does Decode
		err = decoder.Decode(new(json.RawMessage))
		if name, _ := token.(string); !strings.EqualFold(name, "ApiKey") {
			kept = append(kept, bytes.TrimLeft(raw[start:decoder.InputOffset()], ", \t\r\n"))
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(kept, []byte(",")), []byte("}")), err
}
