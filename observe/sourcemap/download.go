package sourcemap

import (
	"context"
	"errors"
	"io"
	"net/url"
)

func (s script) getParameter(name string) string {
	query, _ := url.ParseQuery(s.query) // cannot fail: parseScriptURL encoded s.query
	return query.Get(name)
}

// getUpdateID returns the id that the preload's versions.cjs has put in an update's URL, or "".
func (s script) getUpdateID() string { return s.getParameter("rnwsUpdate") }

// runsOnHermes is true for native platforms, whose other engines have no debugger that rnws can attach to.
func (s script) runsOnHermes() bool { return s.getParameter("platform") != "web" }

// downloadScript calls write with the script's source map, and also with its generated code if it runs on Hermes.
func (s *Symbolicator) downloadScript(ctx context.Context, bundleScript script, write func(tableInput) error) error {
	if id := bundleScript.getUpdateID(); id != "" {
		return s.downloadUpdate(ctx, bundleScript, "/rnws-update/"+url.PathEscape(id), write)
	}
	return bundleScript.fetchMap(ctx, s.metro, s.snapshotID, func(sourceMap io.Reader, snapshotID string) error {
		input := tableInput{sourceMap: sourceMap, isLatestServed: s.snapshotID == ""}
		if snapshotID != "" {
			snapshot, _ := s.metro.FetchSnapshot(ctx, snapshotID) // on error, files are compared by modification time
			input.servedHashes = snapshot.Hashes
		}
		if !bundleScript.runsOnHermes() {
			return write(input)
		}
		return fetchFromMetro(ctx, s.metro, bundleScript.getPath(".bundle", snapshotID), func(generatedCode io.Reader, _ string) error {
			input.script = generatedCode
			return write(input)
		})
	})
}

// downloadUpdate reads the version of a module that Fast Refresh sent, regardless of the file's current content.
func (s *Symbolicator) downloadUpdate(ctx context.Context, bundleScript script, path string, write func(tableInput) error) error {
	var input tableInput
	err := fetchFromMetro(ctx, s.metro, path+"/source", func(body io.Reader, _ string) error {
		text, err := io.ReadAll(io.LimitReader(body, maxSourceSize))
		input.updateSource = string(text)
		return err
	})
	if errors.Is(err, errNotFound) {
		return errors.New("this Fast Refresh update is too old, or is from an earlier Metro: reload the app")
	} else if err != nil {
		return err
	}
	return fetchFromMetro(ctx, s.metro, path+"/map", func(sourceMap io.Reader, _ string) error {
		input.sourceMap = sourceMap
		if !bundleScript.runsOnHermes() {
			return write(input)
		}
		return fetchFromMetro(ctx, s.metro, path+"/code", func(generatedCode io.Reader, _ string) error {
			input.script = generatedCode
			return write(input)
		})
	})
}
