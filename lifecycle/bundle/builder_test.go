package bundle

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"rnws/lifecycle/metro"
	"rnws/workspace"
)

func TestBuildFailsForOtherBundler(t *testing.T) {
	for metroHeader, expected := range map[string]error{"0": nil, "": ErrUnsupportedBundler} {
		devServer := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
			response.Header().Set("X-Metro-Files-Changed-Count", metroHeader)
			_, _ = io.WriteString(response, "throw new Error('Cannot find module');")
		}))
		builder := Builder{Project: workspace.Project{Root: t.TempDir()}, Client: metro.Client{Addr: devServer.Listener.Addr().String()}}
		if _, err := builder.buildVariant(t.Context(), Variant{Platform: "ios"}, io.Discard); !errors.Is(err, expected) {
			t.Errorf("X-Metro-Files-Changed-Count %q: error = %v, expected %v", metroHeader, err, expected)
		}
		devServer.Close()
	}
}
