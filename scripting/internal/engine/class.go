package engine

import "github.com/dop251/goja"

// A class is a JavaScript class whose instances Go implements.
type class struct{ constructor, prototype *goja.Object }

func (r *Run) newClass(name string, construct func(goja.ConstructorCall) goja.DynamicObject) *class {
	constructor := r.vm.ToValue(func(call goja.ConstructorCall) *goja.Object {
		return r.newInstance(construct(call), call.This.Prototype())
	}).(*goja.Object)
	r.must(constructor.DefineDataProperty("name", r.vm.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return &class{constructor, constructor.Get("prototype").(*goja.Object)}
}

func (r *Run) newInstance(state goja.DynamicObject, prototype *goja.Object) *goja.Object {
	instance := r.vm.NewDynamicObject(state)
	r.must(instance.SetPrototype(prototype))
	return instance
}

// receiver returns the Go side of the object that a method was called on.
func receiver[T goja.DynamicObject](r *Run, call goja.FunctionCall) T {
	state, ok := call.This.Export().(T)
	if !ok {
		panic(r.vm.NewTypeError("Illegal invocation"))
	}
	return state
}
