package engine

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/dop251/goja"
)

// fromJSON makes plain objects of JSON, and null of "". goja's own JSON.parse
// would double the cost of a hook that reads its model.
func (r *Run) fromJSON(text string) goja.Value {
	if text == "" {
		return goja.Null()
	}
	if !json.Valid([]byte(text)) {
		r.abort("the host sent malformed JSON")
	}
	return (&decoder{Run: r, rest: text}).value()
}

// A decoder reads JSON that is known to be valid, so it may skip separators.
type decoder struct {
	*Run
	rest string
}

func (d *decoder) value() goja.Value {
	switch {
	case d.take("{"):
		object := d.vm.NewObject()
		for !d.take("}") {
			name := d.quoted()
			d.set(object, name, d.value())
		}
		return object
	case d.take("["):
		var items []any
		for !d.take("]") {
			items = append(items, d.value())
		}
		return d.vm.NewArray(items...)
	case d.rest[0] == '"':
		return d.vm.ToValue(d.quoted())
	case d.take("true"):
		return d.vm.ToValue(true)
	case d.take("false"):
		return d.vm.ToValue(false)
	case d.take("null"):
		return goja.Null()
	default:
		rest := strings.TrimLeft(d.rest, "+-.0123456789eE")
		number, _ := strconv.ParseFloat(d.rest[:len(d.rest)-len(rest)], 64) // too large is infinite, as in JavaScript
		d.rest = rest
		return d.vm.ToValue(number)
	}
}

// take moves to the next token, and past it if it is the given one.
func (d *decoder) take(token string) (found bool) {
	for c := d.rest[0]; c <= ' ' || c == ',' || c == ':'; c = d.rest[0] {
		d.rest = d.rest[1:]
	}
	d.rest, found = strings.CutPrefix(d.rest, token)
	return found
}

func (d *decoder) quoted() string {
	end, escaped := 1, false
	for ; d.rest[end] != '"'; end++ {
		if d.rest[end] == '\\' {
			end++
			escaped = true
		}
	}
	literal := d.rest[:end+1]
	d.rest = d.rest[end+1:]
	if !escaped {
		return literal[1:end]
	}
	var text string
	_ = json.Unmarshal([]byte(literal), &text) // it is valid
	return text
}
