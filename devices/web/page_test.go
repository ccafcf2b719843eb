package web

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/workspace"
)

func TestResolvePageURL(t *testing.T) {
	for link, expected := range map[string]string{
		"/item/42?a=b#c":               "/item/42?a=b#c",
		"settings":                     "/settings",
		"demo://item/42":               "/item/42",
		"DEMO:///item/42":              "/item/42",
		"demo://":                      "/",
		"http://localhost:8090/a%20b?": "/a%20b?",
	} {
		if got, err := resolvePageURL(link, "demo", 8090); err != nil || got != getAppOrigin(8090)+expected {
			t.Errorf("resolvePageURL(%q) = %q, %v, expected the path %q", link, got, err, expected)
		}
	}
	for _, link := range []string{"http://127.0.0.1:8081/", "https://example.com/", "//example.com/", "other://item", "javascript:1", "file:///a"} {
		if got, err := resolvePageURL(link, "demo", 8090); !errors.Is(err, apierror.InvalidInput) {
			t.Errorf("resolvePageURL(%q) = %q, %v, expected InvalidInput", link, got, err)
		}
	}
}

func TestResolvedURLStaysOnAppOrigin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		link := rapid.StringMatching(`(demo:|http:|/|\\|@|:8090|localhost|example\.com|\.\.|\?|#){0,6}`).Draw(t, "link")
		if got, err := resolvePageURL(link, "demo", 8090); err == nil {
			if parsedURL, err := url.Parse(got); err != nil || parsedURL.Host != "127.0.0.1:8090" {
				t.Fatalf("resolvePageURL(%q) = %q, expected the host 127.0.0.1:8090", link, got)
			}
		}
	})
}

func TestMissingChromiumIsReportedWithHint(t *testing.T) {
	t.Setenv("RNWS_CHROMIUM", filepath.Join(t.TempDir(), "missing"))
	driver := New(workspace.Home(t.TempDir()))
	defer driver.Close()
	device := driver.GetProjectDevice(workspace.Project{Root: t.TempDir()})
	if device.State != devices.Shutdown || device.Hint == "" {
		t.Errorf("GetProjectDevice = %+v, expected a Shutdown device with a hint", device)
	}
	if _, err := driver.BootDevice(t.Context(), device.ID, os.Environ()); !errors.Is(err, devices.ErrToolMissing) {
		t.Errorf("BootDevice error = %v, expected ErrToolMissing", err)
	}
}
