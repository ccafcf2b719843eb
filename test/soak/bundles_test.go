//go:build tools && linux

package soak

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"rnws/lifecycle"
	"rnws/supervisor/commands"
)

const bundlePath = "/index.bundle?platform=android"

// apiServer is a backend that responds with the name of its project.
const apiServer = `require('node:http').createServer((_, response) => response.end(require('node:path').basename(__dirname))).listen(process.env.PORT, '127.0.0.1');`

var apiURLPattern = regexp.MustCompile(`var API_URL = "(.*)"`)

// fetchText returns the body of a complete response with status 200.
func fetchText(url string) (string, error) {
	client := http.Client{Timeout: *timeout, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// fetchBundle requests a bundle from p's port, and then from the backend that the bundle names, as an app would. It
// fails the test if another project responds or a request times out. A request's other failures are returned, because
// a fault may cause them.
func (f *fixture) fetchBundle(p *project, port int) (err error) {
	defer func() {
		if os.IsTimeout(err) {
			f.T.Errorf("a request to %s got no response: %v", p.Name, err)
		}
	}()
	bundle, err := fetchText(fmt.Sprintf("http://127.0.0.1:%d%s", port, bundlePath))
	if err != nil {
		return err
	}
	apiURL := apiURLPattern.FindStringSubmatch(bundle)
	if !strings.Contains(bundle, fmt.Sprintf("var PROJECT = %q", p.Name)) || apiURL == nil || p.hasService != (apiURL[1] != "") {
		f.T.Errorf("port %d of %s served a wrong bundle: %s", port, p.Name, bundle)
		return nil
	}
	if !p.hasService {
		return nil
	}
	backendName, err := fetchText(apiURL[1])
	if err == nil && backendName != p.Name {
		f.T.Errorf("the bundle of %s uses %s, which is the backend of %q", p.Name, apiURL[1], backendName)
	}
	return err
}

// findReport returns false if a fault has interrupted the call.
func (f *fixture) findReport(p *project) (commands.ProjectReport, bool) {
	var status commands.StatusResult
	if json.Unmarshal([]byte(f.Run(p.Root, "status", "--json", p.Root).Stdout), &status) != nil || len(status.Projects) != 1 {
		return commands.ProjectReport{}, false
	}
	return status.Projects[0], true
}

// requestBundle fetches the bundle of a project that has a port, which wakes a suspended one.
func (f *fixture) requestBundle(p *project) {
	report, ok := f.findReport(p)
	if !ok || report.Port == 0 {
		return
	}
	outcome := "ok"
	if f.fetchBundle(p, report.Port) != nil {
		outcome = "failed"
	}
	f.outcomes.increment(fmt.Sprintf("bundle while %s %s", report.State, outcome))
}

// assertPortsServeOwnProject checks that each suspended project's port is held, and that each ready project serves its
// own bundle.
func (f *fixture) assertPortsServeOwnProject() {
	for i, report := range f.getReports() {
		var err error
		switch report.State {
		case lifecycle.StateSuspended:
			f.waitUntilNoError(func() error { // the sweep retries if the port was busy
				_, err := fetchText(fmt.Sprintf("http://127.0.0.1:%d/status", report.Port))
				return err
			})
		case lifecycle.StateReady:
			isServiceDown := slices.ContainsFunc(report.Services, func(s lifecycle.ServiceStatus) bool { return s.State != lifecycle.StateReady })
			if err = f.fetchBundle(f.projects[i], report.Port); isServiceDown || f.projects[i].suspendsWhenIdle {
				err = nil
			}
		}
		if err != nil {
			f.T.Errorf("%s is ready, but a request failed: %v; status: %+v", report.Name, err, report)
		}
	}
}

// assertRequestWakesProject suspends a project with a service, and wakes it with a bundle request, without retries.
func (f *fixture) assertRequestWakesProject() {
	p := pickRandom(f.random, slices.DeleteFunc(slices.Clone(f.projects), func(p *project) bool { return !p.hasService || p.suspendsWhenIdle }))
	port := f.RunUp(p.Root).Port
	f.MustRun(p.Root, "suspend", "--force")
	for _, process := range f.listProcesses() {
		if process.treeToken != "" && process.dir == p.Root {
			f.T.Errorf("%s is suspended, but its process is running: %+v", p.Name, process)
		}
	}
	if err := f.fetchBundle(p, port); err != nil {
		f.T.Errorf("a bundle request did not wake %s and its service: %v", p.Name, err)
	}
}
