package workspace

import (
	"slices"
	"strconv"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/op"
)

// DashboardSettings configure whether and where the dashboard listens.
type DashboardSettings struct {
	Enabled           bool        `json:"enabled"`
	Port              int         `json:"port"` // first port to try; 0 selects any free port
	FirstFrameTimeout op.Duration `json:"firstFrameTimeout"`
}

// LoadDashboardSettings reads the home's config.json and applies RNWS_DASHBOARD from environ. The settings are per
// user, because one dashboard shows all projects.
func (h Home) LoadDashboardSettings(environ []string) (DashboardSettings, error) {
	config, err := h.LoadMachineConfig()
	settings := &config.Dashboard
	if err != nil {
		return *settings, apierror.From(err).WithNext("fix %s, then run rnws open", h.Path(machineConfigFile))
	}

	for _, entry := range slices.Backward(environ) {
		value, isDashboardVariable := strings.CutPrefix(entry, "RNWS_DASHBOARD=")
		value = strings.TrimSpace(value)
		if !isDashboardVariable || value == "" {
			continue
		}
		port, err := strconv.ParseUint(value, 10, 16)
		settings.Enabled = err == nil
		if err == nil {
			settings.Port = int(port)
		} else if !strings.EqualFold(value, "off") {
			return *settings, apierror.InvalidInput.New("RNWS_DASHBOARD must be a port or off, got %.40q", value).WithNext("set RNWS_DASHBOARD to a port or to off, then run rnws open")
		}
		break
	}
	return *settings, nil
}
