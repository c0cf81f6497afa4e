package value

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Parse reads strict JSON, keeping the order of keys.
func Parse(data []byte) (any, error) { return parse(data, false) }

// inOnePass is encoding/json's way, less its check of the whole before it reads any.
var inOnePass = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// DecodeStored is json.Unmarshal for what every turn reads. After an error, what into points to is zero.
func DecodeStored(data []byte, into any) error {
	err := jsonv2.Unmarshal(data, into, inOnePass)
	if err != nil {
		reflect.ValueOf(into).Elem().SetZero()
	}
	return err
}

func parse(data []byte, exact bool) (any, error) {
	if !jsonv1.Valid(data) {
		return nil, json.Unmarshal(data, new(json.RawMessage))
	}
	r := reader{rest: data, exact: exact}
	return r.value(0)
}

// reader walks JSON that is known to be valid.
type reader struct {
	rest  []byte
	exact bool
}

func (r *reader) peek() byte {
	for r.rest[0] <= ' ' || r.rest[0] == ',' || r.rest[0] == ':' {
		r.rest = r.rest[1:]
	}
	return r.rest[0]
}

func (r *reader) value(depth int) (any, error) {
	switch r.peek() {
	case '[', '{':
		// Stored values sit inside a few wrappers of ours, and must always open.
		if depth >= MaxDepth && !r.exact {
			return nil, fmt.Errorf("JSON nests deeper than %d levels", MaxDepth)
		}
		return r.container(depth)
	case '"':
		return r.marked(r.text()), nil
	}
	end := bytes.IndexAny(r.rest, " \t\r\n,]}")
	if end < 0 {
		end = len(r.rest)
	}
	word := string(r.rest[:end])
	r.rest = r.rest[end:]
	switch word {
	case "null":
		return nil, nil
	case "true", "false":
		return word == "true", nil
	}
	number, _ := strconv.ParseFloat(word, 64) // out of range is infinity, as in JavaScript
	return number, nil
}

func (r *reader) container(depth int) (any, error) {
	var object *Object
	list := []any{}
	if r.rest[0] == '{' {
		object = &Object{}
	}
	r.rest = r.rest[1:]
	for next := r.peek(); next != ']' && next != '}'; next = r.peek() {
		var key string
		if object != nil {
			key = r.text()
		}
		item, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if object != nil {
			object.Set(key, item)
		} else {
			list = append(list, item)
		}
	}
	r.rest = r.rest[1:]
	if object != nil {
		return object, nil
	}
	return list, nil
}

func (r *reader) text() string {
	end := 1 + bytes.IndexByte(r.rest[1:], '"')
	text := r.rest[1:end]
	if bytes.IndexByte(text, '\\') >= 0 {
		for end = 1; r.rest[end] != '"'; end++ {
			if r.rest[end] == '\\' {
				end++
			}
		}
		// The only fault left is broken Unicode, which this replaces.
		text, _ = jsontext.AppendUnquote(make([]byte, 0, end), r.rest[:end+1])
	}
	r.rest = r.rest[end+1:]
	return string(text)
}

func (r *reader) marked(text string) any {
	name, isMarked := strings.CutPrefix(text, exactMark)
	switch {
	case !r.exact || !isMarked:
		return text
	case strings.HasPrefix(name, exactMark):
		return name
	case name == "undefined":
		return Undefined
	}
	number, _ := strconv.ParseFloat(name, 64)
	return number
}
