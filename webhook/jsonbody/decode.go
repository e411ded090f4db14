// Package jsonbody reads the JSON that other systems send, as leniently as is safe.
package jsonbody

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply a body may nest objects and arrays. Providers' own reach about 6.
const MaxDepth = 64

// lenient accepts what strict JSON refuses, so that an oddly encoded name does not cost a guest their booking.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Decode reads a JSON body into the pointer target. Its errors say where the
// mistake lies and quote no value, since they are logged and shown to staff.
func Decode(body []byte, target any) error {
	body = Trim(body)
	if len(body) == 0 {
		return errors.New("the body is empty")
	}
	if tooDeep(body) {
		return fmt.Errorf("the body is nested more than %d levels deep", MaxDepth)
	}
	for repairs := 0; ; repairs++ {
		err := json.Unmarshal(body, target, lenient)
		if err == nil {
			return nil
		}
		repaired, ok := repairEmptyMap(body, err)
		if !ok || repairs == maxRepairs {
			return explain(body, err)
		}
		body = repaired
		reflect.ValueOf(target).Elem().SetZero() // drops what the failed attempt filled in
	}
}

// maxRepairs bounds how often Decode starts again, well above the objects in one booking.
const maxRepairs = 16

var emptyArray = regexp.MustCompile(`^\[\s*\]`)

// repairEmptyMap rewrites the [] at which decoding failed, if an object belongs there.
// PHP writes an empty map as []. It reports false if err has another cause.
func repairEmptyMap(body []byte, err error) ([]byte, bool) {
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok || mismatch.GoType == nil || mismatch.JSONPointer == "" {
		return nil, false
	}
	var replacement string
	switch mismatch.GoType.Kind() {
	case reflect.Map:
		replacement = "{}"
	case reflect.Struct:
		replacement = "null"
	default:
		return nil, false
	}
	before := body[:mismatch.ByteOffset]
	rest := body[mismatch.ByteOffset:]
	array := emptyArray.Find(rest)
	if array == nil {
		return nil, false
	}
	return slices.Concat(before, []byte(replacement), rest[len(array):]), true
}

// IsGzip reports whether a body starts with gzip's signature.
func IsGzip(body []byte) bool { return bytes.HasPrefix(body, []byte{0x1f, 0x8b}) }

// Trim drops the byte order mark and the blank space that editors add around a body.
func Trim(body []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
}

func tooDeep(body []byte) bool {
	// Counting brackets is much cheaper than parsing, and clears nearly every body.
	if bytes.Count(body, []byte("{"))+bytes.Count(body, []byte("[")) <= MaxDepth {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), lenient)
	for decoder.StackDepth() <= MaxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return false // the end, or a mistake that Decode goes on to report
		}
	}
	return true
}
