package engine

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/dop251/goja"

	"shorturl/scripting/internal/pipe"
)

// The limits on an unattended script's output.
const (
	maxLines      = 1000
	maxLineLength = 4000
)

func (r *Run) defineGlobals() {
	r.inheritLazily(r.vm.GlobalObject(), r.newGlobal,
		"context", "model", "shortenedUrls", "console", "logs", "httpClient", "URL", "URLSearchParams")
}

func (r *Run) newGlobal(name string) goja.Value {
	switch name {
	case "context":
		return r.newContext()
	case "model":
		return r.newModel()
	case "shortenedUrls":
		return r.newShortenedUrls()
	case "console":
		return r.newConsole()
	case "logs":
		return r.newLogs()
	case "httpClient":
		return r.newHTTPClient()
	case "URL":
		return r.newURLClass()
	default:
		return r.paramsClass().constructor
	}
}

func (r *Run) newContext() goja.Value {
	job, context := r.job, r.vm.NewObject()
	r.set(context, "TenantId", job.TenantID)
	r.set(context, "SiteId", job.SiteID)
	r.set(context, "LoginId", job.LoginID)
	r.set(context, "Controller", job.Controller)
	r.set(context, "Action", job.Action)
	if job.Args == "" {
		r.set(context, "Args", r.vm.NewArray())
	} else {
		r.set(context, "Args", r.fromJSON(job.Args))
	}
	r.set(context, "Body", r.fromJSON(job.Body))
	r.set(context, "Code", job.Code)
	r.set(context, "UserAgent", job.UserAgent)
	r.set(context, "Language", job.Language)
	r.set(context, "Referrer", job.Referrer)
	r.set(context, "ClientAddress", job.ClientAddress)
	r.set(context, "Query", job.Query)
	r.inheritLazily(context, r.contextMethod, "Error", "Redirect", "Log")
	return context
}

func (r *Run) contextMethod(name string) goja.Value {
	switch name {
	case "Error":
		return r.function(r.refuse)
	case "Redirect":
		return r.function(r.redirect)
	default:
		return r.function(r.logger(slog.LevelInfo, false))
	}
}

func (r *Run) refuse(call goja.FunctionCall) goja.Value {
	if !r.refused {
		r.refused = true
		refusal := &pipe.Refusal{}
		defer r.send(refusal) // also if the argument's toString throws
		refusal.Text = clip(r.text(call.Argument(0)), maxMessage)
	}
	return goja.Undefined()
}

func (r *Run) redirect(call goja.FunctionCall) goja.Value {
	target := r.text(call.Argument(0))
	if target == "" {
		panic(r.vm.NewTypeError("context.Redirect needs a URL"))
	}
	r.outcome.Redirect = target
	return goja.Undefined()
}

func (r *Run) newModel() goja.Value {
	value := r.fromJSON(r.job.Model)
	if model, ok := value.(*goja.Object); ok {
		for _, name := range []string{"TenantId", "CreatedBy"} {
			if field := model.Get(name); field != nil {
				r.must(model.DefineDataProperty(name, field, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_TRUE))
			}
		}
	}
	return value
}

func (r *Run) newConsole() goja.Value {
	console := r.vm.NewObject()
	r.method(console, "log", r.logger(slog.LevelInfo, true))
	r.method(console, "info", r.logger(slog.LevelInfo, true))
	r.method(console, "debug", r.logger(slog.LevelDebug, false))
	r.method(console, "warn", r.logger(slog.LevelWarn, false))
	r.method(console, "error", r.logger(slog.LevelError, false))
	return console
}

func (r *Run) newLogs() goja.Value {
	logs := r.vm.NewObject()
	r.method(logs, "LogInfo", r.logger(slog.LevelInfo, false))
	r.method(logs, "LogWarning", r.logger(slog.LevelWarn, false))
	for _, name := range []string{"LogUserError", "LogSystemError", "LogException"} {
		r.method(logs, name, r.logger(slog.LevelError, false))
	}
	return logs
}

func (r *Run) logger(level slog.Level, printed bool) builtin {
	return func(call goja.FunctionCall) goja.Value {
		words := make([]string, len(call.Arguments))
		for i, argument := range call.Arguments {
			words[i] = r.display(argument)
		}
		text := strings.Join(words, " ")
		if r.job.Unattended {
			if r.lines++; r.lines > maxLines {
				r.abort(fmt.Sprintf("too much output: one run may log %d lines", maxLines))
			}
			text = clip(text, maxLineLength)
		}
		r.send(&pipe.Line{Level: int64(level), Printed: printed, Text: r.bounded(text)})
		return goja.Undefined()
	}
}
