package pipe

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
)

// fill gives every field of a struct a value of its own.
func fill(v reflect.Value, n *int64) {
	for _, field := range v.Fields() {
		*n++
		switch field.Kind() {
		case reflect.Struct:
			fill(field, n)
		case reflect.String:
			field.SetString(strings.Repeat("x", int(*n)*100))
		case reflect.Bool:
			field.SetBool(true)
		default:
			field.SetInt(-*n)
		}
	}
}

func TestEveryFieldOfEveryMessageArrives(t *testing.T) {
	for k := kindSetup; newMessage(k) != nil; k++ {
		sent := newMessage(k)
		fill(reflect.ValueOf(sent).Elem(), new(int64))
		var wire bytes.Buffer
		conn := New(&wire, &wire)
		if err := conn.Send(sent); err != nil {
			t.Fatal(err)
		}
		if got, err := conn.Receive(); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("%T changed on the way (%v)", sent, err)
		}
	}
}

func TestMalformedFramesAreErrors(t *testing.T) {
	for name, frame := range map[string]string{
		"another program's output": "=== RUN TestSomething\n",
		"too long":                 "\x04\xff\xff\xff\xff",
		"cut short":                "\x04\x00\x00\x00\x09\x00",
		"missing field":            "\x04\x00\x00\x00\x01\x00",
		"string past the end":      "\x04\x00\x00\x00\x03\x00\x00\x7e",
		"negative length":          "\x04\x00\x00\x00\x03\x00\x00\x01",
		"extra field":              "\x02\x00\x00\x00\x01\x00",
	} {
		if _, err := New(strings.NewReader(frame), nil).Receive(); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
