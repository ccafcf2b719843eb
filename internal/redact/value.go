package redact

import (
	"bytes"
	"encoding/json"
	"reflect"
	"sync"
)

// Value redacts every string and json.RawMessage that is reachable from value through
// exported fields, except fields tagged redact:"-" and named string types, which are
// enumerations. It copies what it changes, so data shared with mocks or snapshots stays intact.
func Value[T any](r *Redactor, value T) T {
	if redacted, isChanged := r.newPass().redactValue(reflect.ValueOf(&value).Elem()); isChanged {
		return redacted.Interface().(T)
	}
	return value
}

func (p pass) redactValue(v reflect.Value) (redacted reflect.Value, isChanged bool) {
	switch v.Kind() {
	case reflect.String:
		if v.Len() > 0 && v.Type() == reflect.TypeFor[string]() {
			text := p.redactText(v.String())
			if text != v.String() {
				return reflect.ValueOf(text), true
			}
		}
	case reflect.Interface:
		return p.redactValue(v.Elem())
	case reflect.Pointer:
		if element, isChanged := p.redactValue(v.Elem()); isChanged {
			pointer := reflect.New(v.Type().Elem())
			pointer.Elem().Set(element)
			return pointer, true
		}
	case reflect.Map:
		return p.redactMap(v)
	case reflect.Struct:
		return p.redactStruct(v)
	case reflect.Slice:
		return p.redactSlice(v)
	default:
	}
	return v, false
}

func (p pass) redactMap(v reflect.Value) (redacted reflect.Value, isChanged bool) {
	for key, value := range v.Seq2() {
		element, isElementChanged := p.redactValue(value)
		if !isElementChanged {
			continue
		}
		if !isChanged {
			redacted, isChanged = reflect.MakeMapWithSize(v.Type(), v.Len()), true
			for key, value := range v.Seq2() {
				redacted.SetMapIndex(key, value)
			}
		}
		redacted.SetMapIndex(key, element)
	}
	return redacted, isChanged
}

func (p pass) redactStruct(v reflect.Value) (redacted reflect.Value, isChanged bool) {
	for _, index := range getRedactedFields(v.Type()) {
		field, isFieldChanged := p.redactValue(v.Field(index))
		if !isFieldChanged {
			continue
		}
		if !isChanged {
			redacted, isChanged = reflect.New(v.Type()).Elem(), true
			redacted.Set(v)
		}
		redacted.Field(index).Set(field)
	}
	return redacted, isChanged
}

func (p pass) redactSlice(v reflect.Value) (redacted reflect.Value, isChanged bool) {
	if v.Type() == reflect.TypeFor[json.RawMessage]() {
		raw := p.redactRawJSON(v.Bytes(), jsonScope{})
		return reflect.ValueOf(raw), !bytes.Equal(raw, v.Bytes())
	}
	for index := 0; index < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; index++ {
		element, isElementChanged := p.redactValue(v.Index(index))
		if !isElementChanged {
			continue
		}
		if !isChanged {
			redacted, isChanged = reflect.MakeSlice(v.Type(), v.Len(), v.Len()), true
			reflect.Copy(redacted, v)
		}
		redacted.Index(index).Set(element)
	}
	return redacted, isChanged
}

var fieldsByType sync.Map

// getRedactedFields caches a struct's field indexes, since a reply may contain thousands of one type.
func getRedactedFields(t reflect.Type) []int {
	if cachedIndexes, ok := fieldsByType.Load(t); ok {
		return cachedIndexes.([]int)
	}
	var indexes []int
	for field := range t.Fields() {
		if field.IsExported() && field.Tag.Get("redact") != "-" {
			indexes = append(indexes, field.Index[0])
		}
	}
	fieldsByType.Store(t, indexes)
	return indexes
}
