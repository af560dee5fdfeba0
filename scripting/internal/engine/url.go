package engine

import (
	"slices"

	"github.com/dop251/goja"
	whatwg "github.com/nlnwa/whatwg-url/url"
)

// urlObject is an instance of URL, as in the WHATWG URL Standard. It answers for
// its own parts, which spares each run from defining two dozen accessors.
type urlObject struct {
	run          *Run
	url          *whatwg.Url
	params       *searchParams // nil until searchParams is read
	paramsObject *goja.Object
}

func (r *Run) newURLClass() goja.Value {
	class := r.newClass("URL", func(call goja.ConstructorCall) goja.DynamicObject {
		return &urlObject{run: r, url: r.mustParseURL(call.Argument(0), call.Argument(1))}
	})
	r.method(class, "canParse", func(call goja.FunctionCall) goja.Value {
		_, err := parseURL(call.Argument(0), call.Argument(1))
		return r.vm.ToValue(err == nil)
	})
	r.inheritLazily(prototypeOf(class), func(string) goja.Value {
		return r.function(func(call goja.FunctionCall) goja.Value { return receiver[*urlObject](r, call).Get("href") })
	}, "toString", "toJSON")
	return class
}

// newClass returns a constructor of objects that Go implements.
func (r *Run) newClass(name string, construct func(goja.ConstructorCall) goja.DynamicObject) *goja.Object {
	class := r.vm.ToValue(func(call goja.ConstructorCall) *goja.Object {
		return r.newInstance(construct(call), call.This.Prototype())
	}).(*goja.Object)
	r.must(class.DefineDataProperty("name", r.vm.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return class
}

func (r *Run) newInstance(state goja.DynamicObject, prototype *goja.Object) *goja.Object {
	instance := r.vm.NewDynamicObject(state)
	r.must(instance.SetPrototype(prototype))
	return instance
}

func prototypeOf(class goja.Value) *goja.Object {
	prototype, _ := class.(*goja.Object).Get("prototype").(*goja.Object)
	return prototype
}

// receiver returns the Go side of the object that a method was called on.
func receiver[T goja.DynamicObject](r *Run, call goja.FunctionCall) T {
	state, ok := call.This.Export().(T)
	if !ok {
		panic(r.vm.NewTypeError("Illegal invocation"))
	}
	return state
}

func (o *urlObject) Keys() []string {
	return []string{"href", "origin", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "searchParams", "hash"}
}

func (o *urlObject) Has(name string) bool { return slices.Contains(o.Keys(), name) }
func (o *urlObject) Delete(string) bool   { return false }

func (o *urlObject) Get(name string) goja.Value {
	if name == "searchParams" {
		if o.params == nil {
			o.params = &searchParams{run: o.run, pairs: parseForm(o.url.Query()), url: o.url}
			o.paramsObject = o.run.newInstance(o.params, o.run.paramsClass().prototype)
		}
		return o.paramsObject
	}
	if get, _ := o.part(name); get != nil {
		return o.run.vm.ToValue(get())
	}
	return nil
}

func (o *urlObject) Set(name string, value goja.Value) bool {
	_, set := o.part(name)
	if set == nil {
		return false
	}
	set(value.String())
	if o.params != nil {
		o.params.pairs = parseForm(o.url.Query())
	}
	return true
}

func (o *urlObject) part(name string) (get func() string, set func(string)) {
	switch u := o.url; name {
	case "href":
		return u.String, func(href string) { *u = *o.run.mustParseURL(o.run.vm.ToValue(href), goja.Undefined()) }
	case "origin":
		return o.origin, nil
	case "protocol":
		return u.Protocol, u.SetProtocol
	case "username":
		return u.Username, u.SetUsername
	case "password":
		return u.Password, u.SetPassword
	case "host":
		return u.Host, u.SetHost
	case "hostname":
		return u.Hostname, u.SetHostname
	case "port":
		return u.Port, u.SetPort
	case "pathname":
		return u.Pathname, u.SetPathname
	case "search":
		return u.Search, u.SetSearch
	case "hash":
		return u.Hash, u.SetHash
	}
	return nil, nil
}

func (o *urlObject) origin() string {
	if !o.url.IsSpecialScheme() || o.url.Scheme() == "file" {
		return "null"
	}
	return o.url.Protocol() + "//" + o.url.Host()
}

func (r *Run) mustParseURL(input, base goja.Value) *whatwg.Url {
	u, err := parseURL(input, base)
	if err != nil {
		panic(r.vm.NewTypeError("Invalid URL: %s", clip(input.String(), 200)))
	}
	return u
}

func parseURL(input, base goja.Value) (*whatwg.Url, error) {
	if goja.IsUndefined(base) {
		return whatwg.Parse(input.String())
	}
	return whatwg.ParseRef(base.String(), input.String())
}
