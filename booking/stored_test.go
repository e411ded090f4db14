package booking

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the file of the present format, which must not have been released")

// eachStoredValue sets, one after another, every value that is stored of v, and calls visit after each.
func eachStoredValue(v reflect.Value, path string, visit func(path string)) {
	switch v.Interface().(type) {
	case time.Time:
		v.Set(reflect.ValueOf(time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)))
		visit(path)
		return
	case uuid.UUID:
		v.Set(reflect.ValueOf(ID(path)))
		visit(path)
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				eachStoredValue(value, path+"."+field.Name, visit)
			}
		}
		return
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		visit(path)
		eachStoredValue(v.Elem(), path, visit)
		return
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		visit(path)
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		eachStoredValue(v.Index(0), path, visit)
		return
	case reflect.Map:
		for _, m := range []map[string]string{{}, {"key": ""}, {"key": "value"}} {
			v.Set(reflect.ValueOf(m))
			visit(path)
		}
		return
	case reflect.String:
		v.SetString("text")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(7)
	}
	visit(path)
}

func encoded(t *testing.T, r *Record) jsontext.Value {
	t.Helper()
	var text bytes.Buffer
	require.NoError(t, r.Encode(&text))
	return text.Bytes()
}

func TestThePresentFormatIsThatOfItsFile(t *testing.T) {
	full := &Record{}
	eachStoredValue(reflect.ValueOf(full).Elem(), "", func(string) {})
	text := encoded(t, full)
	require.NoError(t, text.Indent())
	file := fmt.Sprintf("testdata/record-%d.json", RecordFormat)
	if *update {
		require.NoError(t, os.WriteFile(file, append(text, '\n'), 0o600))
	}
	want, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(text), "a released format must not change: raise RecordFormat")
}

// Each file has every member of its format.
func TestEveryFormatIsReadWithoutLoss(t *testing.T) {
	for format := 1; format <= RecordFormat; format++ {
		text, err := os.ReadFile(fmt.Sprintf("testdata/record-%d.json", format))
		require.NoError(t, err)
		r, err := DecodeRecord("uri", text)
		require.NoError(t, err)
		var read, written map[string]any
		require.NoError(t, json.Unmarshal(text, &read))
		require.NoError(t, json.Unmarshal(encoded(t, r), &written))
		read["format"] = float64(RecordFormat)
		if format < 3 {
			// A payment's id is stored even if it is empty.
			again := strings.ReplaceAll(string(encoded(t, r)), `"paid":true,"id":""`, `"paid":true`)
			written = nil
			require.NoError(t, json.Unmarshal([]byte(again), &written))
		}
		assert.Equal(t, read, written, "format %d", format)
	}
}

func TestWhatWouldBeLostIsRefused(t *testing.T) {
	_, err := DecodeRecord("uri", fmt.Appendf(nil, `{"format":%d,"rooms":[]}`, RecordFormat+1))
	require.ErrorContains(t, err, "run a newer slotkeeper")
	_, err = DecodeRecord("uri", []byte(`{"facts":[{"color":"red"}]}`))
	require.ErrorContains(t, err, "color")
}

func TestEveryStoredFieldBreaksATie(t *testing.T) {
	var fact Fact
	before := Fact{}
	eachStoredValue(reflect.ValueOf(&fact).Elem(), "", func(path string) {
		// A copy, since fact's lists are about to be written to.
		r, err := DecodeRecord("", encoded(t, &Record{Facts: []Fact{fact}}))
		require.NoError(t, err)
		after := r.Facts[0]
		assert.Zero(t, compareFacts(fact, after), path)
		assert.Equal(t, strings.HasSuffix(path, ".Delivery"), compareFacts(before, after) == 0, path)
		assert.Equal(t, compareFacts(before, after), -compareFacts(after, before), path)
		before = after
	})
}

func TestIdleMessagesPushNothingOutOfAHistory(t *testing.T) {
	r := &Record{}
	kept := []Entry{
		{Kind: EntryDelivery, Change: EventCreated},
		{Kind: EntryDecision, Action: Keep, Actor: "desk"},
		{Kind: EntryDelivery, Change: EventUpdated},
	}
	for _, e := range kept {
		r.AddHistory(e)
	}
	for range 2 * maxHistory {
		r.AddHistory(Entry{Kind: EntryDelivery, Outcome: Unchanged})
	}
	assert.Equal(t, kept, r.History[:3])

	for range 2 * maxHistory {
		r.AddHistory(Entry{Kind: EntryDelivery, Change: EventUpdated})
	}
	assert.Equal(t, kept[:2], r.History[:2])
	assert.Len(t, r.History, maxHistory)
}
