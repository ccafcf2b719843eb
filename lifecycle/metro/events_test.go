package metro

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestDecodeSocketMessageReturnsBuilds(t *testing.T) {
	var decoder EventDecoder
	var got []string
	for _, message := range []string{
		`{"type":"client_log","data":["bundle_build_done"]}`,
		`{"type":"bundle_build_started","buildID":"1","bundleDetails":{"bundleType":"bundle","platform":"ios","entryFile":"a.js"}}`,
		`{"type":"bundle_build_started","buildID":"2","bundleDetails":{"bundleType":"map"}}`,
		`{"type":"bundle_build_started","buildID":"3","bundleDetails":{"platform":"web","entryFile":"a.js","customResolverOptions":{"rnws":"check"}}}`,
		`{"type":"bundle_build_failed","buildID":"2"}`,
		`{"type":"bundling_error","error":"of the map"}`,
		`{"type":"bundle_build_failed","buildID":"1"}`,
		`{"type":"bundling_error","error":"[Error: \u001b[31mof the bundle\u001b[0m]"}`,
		`{"type":"bundling_error","error":{"message":"of an update"}}`,
		`{"type":"bundle_build_done","buildID":"3"}`,
	} {
		if build, ok := decoder.DecodeSocketMessage([]byte(message), time.Now()); ok {
			got = append(got, fmt.Sprintf("%s|%s|%v|%v", build.Bundle, build.Text, build.Failure != nil, build.IsFromRnws))
		}
	}
	expected := []string{"ios a.js|Error: of the bundle|true|false", "|of an update|true|false", "web a.js with lazy imports|Bundled web a.js with lazy imports|false|true"}
	if !slices.Equal(got, expected) {
		t.Errorf("decoded builds = %q, expected %q", got, expected)
	}
}
