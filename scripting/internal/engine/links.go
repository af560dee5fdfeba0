package engine

import (
	"github.com/dop251/goja"

	"shorturl/scripting/internal/pipe"
)

const notFound = "not_found"

func (r *Run) newShortenedUrls() goja.Value {
	links := r.vm.NewObject()
	r.method(links, "Create", func(call goja.FunctionCall) goja.Value {
		fields := call.Argument(0)
		if goja.IsString(fields) {
			object := r.vm.NewObject()
			r.set(object, "Url", fields)
			fields = object
		}
		return r.response(r.ask(&pipe.Request{Action: "create", Body: r.fieldsToJSON("Create's argument", fields)}))
	})
	r.method(links, "Get", func(call goja.FunctionCall) goja.Value {
		reply := r.ask(&pipe.Request{Action: "get", Code: r.code(call), Body: "{}"})
		if reply.ErrorCode == notFound {
			return goja.Null()
		}
		return r.response(reply)
	})
	r.method(links, "Update", func(call goja.FunctionCall) goja.Value {
		code := r.code(call)
		body := r.fieldsToJSON("Update's second argument", call.Argument(1))
		return r.response(r.ask(&pipe.Request{Action: "update", Code: code, Body: body}))
	})
	r.method(links, "Delete", func(call goja.FunctionCall) goja.Value {
		reply := r.ask(&pipe.Request{Action: "delete", Code: r.code(call), Body: "{}"})
		if reply.ErrorCode != notFound {
			r.throwIfRefused(reply)
		}
		return r.vm.ToValue(reply.ErrorCode == "")
	})
	r.method(links, "List", func(call goja.FunctionCall) goja.Value {
		body := "{}"
		if !absent(call.Argument(0)) {
			body = r.fieldsToJSON("List's argument", call.Argument(0))
		}
		return r.response(r.ask(&pipe.Request{Action: "list", Body: body}))
	})
	return links
}

// code returns the first argument. A misspelt property must not be taken for
// the alias "undefined".
func (r *Run) code(call goja.FunctionCall) string {
	code := call.Argument(0)
	if !goja.IsString(code) && !goja.IsNumber(code) {
		r.throw("invalid_request", "the first argument must be a link's code, such as link.Code")
	}
	return r.text(code)
}

func (r *Run) response(reply *pipe.Reply) goja.Value {
	r.throwIfRefused(reply)
	return r.fromJSON(reply.Body)
}

func (r *Run) throwIfRefused(reply *pipe.Reply) {
	if reply.ErrorCode != "" {
		r.throw(reply.ErrorCode, reply.Message)
	}
}
