//go:build long && unix

package install

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/test/require"
)

// startRegistry serves the tarballs in directory as an npm registry on loopback, and returns its URL. Only this
// platform's binary is built, so the other platforms' packages have metadata but no tarball.
func startRegistry(t *testing.T, directory, platform string) string {
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	publishPackage := func(manifest map[string]any) {
		name, version := manifest["name"].(string), manifest["version"].(string)
		fileName := name + "-" + version + ".tgz"
		tarball, _ := os.ReadFile(filepath.Join(directory, fileName))
		manifest["dist"] = map[string]string{"tarball": server.URL + "/" + name + "/-/" + fileName, "shasum": fmt.Sprintf("%x", sha1.Sum(tarball))}
		routes.HandleFunc("/"+name+"/-/"+fileName, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, filepath.Join(directory, fileName)) })
		routes.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(map[string]any{
				"name": name, "dist-tags": map[string]string{"latest": version}, "versions": map[string]any{version: manifest},
				"time": map[string]string{version: "2020-01-01T00:00:00Z"}, // some package managers skip recent versions
			})
		})
	}
	launcherManifest := readPackedManifest(t, directory, "rnws")
	publishPackage(launcherManifest)
	binaryManifest := readPackedManifest(t, directory, "rnws-"+platform)
	for name := range launcherManifest["optionalDependencies"].(map[string]any) {
		manifest := maps.Clone(binaryManifest)
		nameParts := strings.Split(name, "-")
		maps.Copy(manifest, map[string]any{"name": name, "os": nameParts[1:2], "cpu": nameParts[2:3]})
		publishPackage(manifest)
	}
	return server.URL
}

func readPackedManifest(t *testing.T, directory, name string) (manifest map[string]any) {
	content := require.RunProgram(t, directory, nil, "tar", "-xzOf", name+"-"+packageVersion+".tgz", "package/package.json")
	if err := json.Unmarshal(content, &manifest); err != nil || manifest["scripts"] != nil {
		t.Fatalf("package.json of %s: expected a manifest without scripts, got %s, %v", name, content, err)
	}
	return manifest
}
