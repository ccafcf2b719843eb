package dashboard

import (
	"encoding/json"
	"net/http"
	"os"
	"time"

	"rnws/observe/diff"
	"rnws/supervisor/project"
)

// serveReportList responds with the project's newest diff reports.
func (s *server) serveReportList(w http.ResponseWriter, _ *http.Request, p *project.Project) error {
	const maxReports = 50
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(diff.ListReports(project.GetArtifactDir(s.home.ProjectDir(p.Info().Root)), maxReports))
}

// serveReport serves a diff report in a sandbox, where it runs no script and does not have the dashboard's origin.
func (s *server) serveReport(w http.ResponseWriter, r *http.Request, p *project.Project) error {
	name := r.URL.Query().Get("name")
	file, err := os.OpenInRoot(project.GetArtifactDir(s.home.ProjectDir(p.Info().Root)), name)
	if err == nil {
		defer file.Close()
	}
	if err != nil || !diff.IsReportName(name) {
		http.NotFound(w, r)
		return nil
	}
	w.Header().Set("Content-Security-Policy", diff.ReportPolicy+"; frame-ancestors 'none'; sandbox")
	w.Header().Del("Cross-Origin-Opener-Policy") // a browser refuses a sandboxed document that has this header
	w.Header().Set("Content-Type", contentTypes[".html"])
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}
