package dashboard

import (
	"context"
	"time"

	"rnws/internal/syncutil"
	"rnws/lifecycle"
	"rnws/supervisor/api"
	"rnws/supervisor/project"
	"rnws/workspace"
	"rnws/workspace/doctor"
)

const (
	doctorInterval = 3 * time.Second
	// doctorTTL limits the age of a result, since an edited import can change it without a change of the fingerprint.
	doctorTTL = 5 * time.Minute
)

// doctorCache has the last result of doctor for each project, for all pages.
type doctorCache struct {
	mu      syncutil.Mutex // guards entries; held while doctor runs, so that 20 projects are not checked at once
	entries map[string]doctorEntry
}

type doctorEntry struct {
	result      api.Frame
	fingerprint uint64
	checkTime   time.Time
}

// streamDoctorResults sends the result of each running project, and sends it again when it is replaced.
func (s *server) streamDoctorResults(ctx context.Context, client stream) error {
	sentCheckTimes := map[string]time.Time{}
	for {
		for _, p := range s.projects.ListProjects() {
			state := p.Status().State
			if state == lifecycle.StateStopped || state == lifecycle.StateSuspended {
				continue
			}
			id := workspace.ShortHash(p.Info().Root)
			entry, err := s.getDoctorEntry(ctx, p)
			if err == nil && !entry.checkTime.Equal(sentCheckTimes[id]) {
				sentCheckTimes[id] = entry.checkTime
				err = client.sendJSON(ctx, map[string]api.Frame{id: entry.result})
			}
			if err != nil {
				return err
			}
		}
		if err := syncutil.Sleep(ctx, doctorInterval); err != nil {
			return err
		}
	}
}

// getDoctorEntry runs doctor, unless the cached result is recent and the project's installation is unchanged.
func (d *Dashboard) getDoctorEntry(ctx context.Context, p *project.Project) (doctorEntry, error) {
	cache := &d.doctorCache
	if err := cache.mu.Lock(ctx); err != nil {
		return doctorEntry{}, err
	}
	defer cache.mu.Unlock()
	info := p.Info()
	fingerprint := doctor.ComputeFingerprint(info)
	entry := cache.entries[info.Root]
	if entry.fingerprint == fingerprint && time.Since(entry.checkTime) < doctorTTL {
		return entry, nil
	}
	entry = doctorEntry{result: d.readJSON(ctx, doctor.Check, info.Root), fingerprint: fingerprint, checkTime: time.Now()}
	if ctx.Err() != nil {
		return doctorEntry{}, ctx.Err()
	}
	cache.entries[info.Root] = entry
	return entry, nil
}
