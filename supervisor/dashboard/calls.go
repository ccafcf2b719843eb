package dashboard

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/supervisor/api"
	"rnws/supervisor/operations"
	"rnws/supervisor/project"
)

// allowedOperations maps each operation that the page may call to its allowed arguments. All are read-only: runs.go
// starts flows.
var allowedOperations = map[string][]string{
	"route": {}, "state": {"path"}, "tree": {"find"}, "perf": {}, "diagnose": {},
	"net": {"limit", "until"}, "net sockets": {"limit"}, "net frames": {"id", "limit"},
}

type callRequest struct {
	Operation, Device string
	Args              op.Args
	JSON              bool
}

// serveCall runs an operation and responds with its last frame.
func (s *server) serveCall(w http.ResponseWriter, r *http.Request, p *project.Project) error {
	var call callRequest
	if err := decodeBody(w, r, &call); err != nil {
		return err
	}
	operation, err := call.resolveOperation()
	if err != nil {
		return err
	}
	request := newRequest(operation, p.Info().Root, call.Device, call.Args)
	request.IsJSON = call.JSON
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(s.execute(r.Context(), operation, request, discardFrame)) // the client may have disconnected
	return nil
}

func discardFrame(api.Frame) error { return nil }

func decodeBody(w http.ResponseWriter, r *http.Request, value any) error {
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(value); err != nil {
		return apierror.InvalidInput.New("cannot decode the request body: %w", err)
	}
	return nil
}

// newRequest returns a request of the session of the project at root.
func newRequest(operation *op.Operation, root, device string, args op.Args) api.Request {
	request := api.Request{Caller: op.Caller{Frontend: op.Dashboard, Dir: root, Project: root, Device: device}, Args: args}
	if operation.NeedsEnviron {
		request.Caller.Environ = os.Environ()
	}
	return request
}

// readJSON runs a read operation without arguments on the project at root, and returns its last frame.
func (d *Dashboard) readJSON(ctx context.Context, operation *op.Operation, root string) api.Frame {
	request := newRequest(operation, root, "", nil)
	request.IsJSON = true
	return d.execute(ctx, operation, request, discardFrame)
}

func (c callRequest) resolveOperation() (*op.Operation, error) {
	allowedArgs, isAllowed := allowedOperations[c.Operation]
	for name := range c.Args {
		isAllowed = isAllowed && slices.Contains(allowedArgs, name)
	}
	operation := operations.FindByName(c.Operation)
	if !isAllowed || operation == nil {
		return nil, apierror.InvalidInput.New("the dashboard may only call read operations").WithNext("use the command line")
	}
	return operation, nil
}

// serveArtifact serves an image from the project's artifact directory. It rejects paths outside that directory.
func (s *server) serveArtifact(w http.ResponseWriter, r *http.Request, p *project.Project) error {
	name := r.URL.Query().Get("name")
	contentType := map[string]string{".png": "image/png", ".jpg": "image/jpeg"}[filepath.Ext(name)]
	file, err := os.OpenInRoot(project.GetArtifactDir(s.home.ProjectDir(p.Info().Root)), name)
	if err == nil {
		defer file.Close()
	}
	if err != nil || contentType == "" {
		http.NotFound(w, r)
		return nil
	}
	w.Header().Set("Content-Type", contentType)
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}
