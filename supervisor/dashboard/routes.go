package dashboard

import (
	"crypto/subtle"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"rnws/internal/apierror"
	"rnws/supervisor/api"
	"rnws/supervisor/project"
	"rnws/workspace"
)

//go:embed page/*.html page/*.css page/*.js page/*.svg
var pageFiles embed.FS

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// The content types are explicit because on Windows the mime package reads the registry, which is often wrong.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml",
}

func (s *server) newHandler() http.Handler {
	protectedRoutes := http.NewServeMux()
	protectedRoutes.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { servePageFile(w, r, "index.html") })
	protectedRoutes.HandleFunc("GET /api/overview", s.newSocketHandler(s.streamOverview))
	protectedRoutes.HandleFunc("GET /api/doctor", s.newSocketHandler(s.streamDoctorResults))
	protectedRoutes.HandleFunc("GET /api/{project}/events", s.withProject(s.serveHistory))
	protectedRoutes.HandleFunc("GET /api/{project}/live", s.newProjectSocketHandler(s.streamEvents))
	protectedRoutes.HandleFunc("GET /api/{project}/mirror", s.newProjectSocketHandler(s.streamMirror))
	protectedRoutes.HandleFunc("GET /api/{project}/still", s.withProject(s.serveScreenshot))
	protectedRoutes.HandleFunc("GET /api/{project}/artifact", s.withProject(s.serveArtifact))
	protectedRoutes.HandleFunc("GET /api/{project}/reports", s.withProject(s.serveReportList))
	protectedRoutes.HandleFunc("GET /api/{project}/report", s.withProject(s.serveReport))
	protectedRoutes.HandleFunc("GET /api/{project}/flows", s.newProjectSocketHandler(s.streamFlows))
	protectedRoutes.HandleFunc("GET /api/{project}/runs", s.newProjectSocketHandler(s.streamRuns))
	protectedRoutes.HandleFunc("POST /api/{project}/call", s.withProject(s.serveCall))
	protectedRoutes.HandleFunc("POST /api/{project}/runs/start", s.withProject(s.serveRunStart))
	protectedRoutes.HandleFunc("POST /api/{project}/runs/stop", s.withProject(s.serveRunStop))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentSecurityPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"Cache-Control": "no-store", "Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		// The static files need no token: they contain no data, and module imports cannot send one.
		name, isPageFile := strings.CutPrefix(r.URL.Path, "/page/")
		switch {
		case !isSameOriginLoopback(r):
			http.Error(w, "Only the dashboard's own page, on this machine, may send requests.", http.StatusForbidden)
		case isPageFile:
			servePageFile(w, r, name)
		case r.URL.Path == "/run":
			w.Header().Set("Content-Type", "text/plain")
			_, _ = w.Write([]byte(s.runID)) // the client may have disconnected
		case !matchesSecret(r.URL.Query().Get("token"), s.token):
			serveUnauthorized(w, r)
		case r.Method == http.MethodPost && !matchesSecret(r.Header.Get("X-CSRF-Token"), s.csrfToken):
			http.Error(w, "This request lacks the page's CSRF token.", http.StatusForbidden)
		default:
			protectedRoutes.ServeHTTP(w, r)
		}
	})
}

// isSameOriginLoopback rejects other sites, other local ports, and host names that only resolve to loopback.
func isSameOriginLoopback(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return slices.Contains([]string{"127.0.0.1", "localhost"}, (&url.URL{Host: r.Host}).Hostname()) &&
		(origin == "" || origin == "http://"+r.Host) &&
		slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
}

func matchesSecret(candidate, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(candidate), []byte(secret)) == 1
}

func servePageFile(w http.ResponseWriter, r *http.Request, name string) {
	content, err := fs.ReadFile(pageFiles, "page/"+name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	_, _ = w.Write(content) // the client may have disconnected
}

// serveUnauthorized responds with status 401. For the root path the body is the page, which contains no data, and
// which either finds the current token in the browser or shows how to get one.
func serveUnauthorized(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/" {
		http.Error(w, "The URL's token is missing or belongs to an earlier run of the dashboard. Run: rnws open", http.StatusUnauthorized)
		return
	}
	w.Header().Set("Content-Type", contentTypes[".html"])
	w.WriteHeader(http.StatusUnauthorized)
	servePageFile(w, r, "index.html")
}

// withProject returns a handler that passes the project whose ID is in the request path to handler.
func (s *server) withProject(handler func(http.ResponseWriter, *http.Request, *project.Project) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p, err := s.findProject(r.PathValue("project"))
		if err == nil {
			err = handler(w, r, p)
		}
		if err != nil {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(api.Frame{Error: apierror.From(err), IsLast: true}) // the client may have disconnected
		}
	}
}

func (s *server) findProject(id string) (*project.Project, error) {
	for _, p := range s.projects.ListProjects() {
		if workspace.ShortHash(p.Info().Root) == id {
			return p, nil
		}
	}
	for _, info := range s.siblingCache.listProjects(s.home, s.projects.ListProjects()) {
		if workspace.ShortHash(info.Root) == id {
			return s.projects.Open(info)
		}
	}
	return nil, workspace.ErrProjectNotFound.New("the supervisor has no project with ID %.40q", id).WithNext("rnws up")
}
