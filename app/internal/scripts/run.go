package scripts

import (
	"cmp"
	"context"

	"shorturl/app/internal/accounts"
	"shorturl/app/internal/fault"
	"shorturl/scripting"
)

// run runs a script for a caller, who is the zero actor on a visit and in a schedule. It completes the call with
// what is the same for every run, and records the outcome. A result that accept refuses is the script's failure.
func (s *Set) run(ctx context.Context, sc *script, caller accounts.Actor, call scripting.Call, accept func(*scripting.Result) error) (result scripting.Result, err error) {
	call.Lane, call.Timeout = sc.lane, s.config.Scripts.Timeout.Duration
	if sc.lane == scripting.VisitLane {
		call.Timeout = s.config.Scripts.RedirectTimeout.Duration
	}
	call.Context.Controller, call.Context.Action, call.Context.LoginID = Controller, sc.action, caller.Name
	call.Host, call.Log = s.host(sc, call.Context.TenantID, caller.Address), sc.write

	started := s.now()
	if call.Script, err = sc.compiled(ctx, s.pool); err == nil {
		result, err = s.pool.Run(ctx, call)
	}
	if err == nil && !result.Refused && accept != nil {
		err = accept(&result)
	}
	if ctx.Err() == nil {
		sc.record.ran(started, s.now(), result.Refused, err)
	}
	return result, err
}

// ask is run for a caller who waits for the script's word. Its error is for that caller: a refusal, or a failure,
// which has been logged.
func (s *Set) ask(ctx context.Context, sc *script, caller accounts.Actor, call scripting.Call, accept func(*scripting.Result) error) (scripting.Result, error) {
	// If a caller who hangs up could stop a script, anyone could leave its work half done, and have workers killed.
	result, err := s.run(context.WithoutCancel(ctx), sc, caller, call, accept)
	if err != nil {
		sc.logFailure(call.Context.Code, err)
	}
	switch {
	case result.Refused:
		return scripting.Result{}, &fault.Error{Code: fault.RejectedByScript, Message: cmp.Or(result.Refusal, "A script refused this.")}
	case err == nil:
		return result, nil
	case sc.OnError == "continue" && sc.lane != scripting.TaskLane:
		return scripting.Result{}, nil
	case caller.Can(accounts.EditLinks):
		return scripting.Result{}, fault.New(fault.ScriptFailed, "The script %q failed: %v", sc.Name, err)
	default:
		return scripting.Result{}, fault.New(fault.ScriptFailed, "The script %q failed. The server's log has the cause.", sc.Name)
	}
}

func (sc *script) logFailure(code string, err error) {
	switch {
	case sc.lane == scripting.VisitLane:
		sc.visitFailures.Do(func() { sc.log.Error("a script failed on a visit (logged at most once a second)", "error", err) })
	case code != "":
		sc.log.Error("a script failed", "code", code, "error", err)
	default:
		sc.log.Error("a script failed", "error", err)
	}
}
