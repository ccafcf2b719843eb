package budget

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v3/mem"

	"rnws/internal/op"
	"rnws/internal/syncutil"
	"rnws/workspace"
)

// Gradle and Xcode each use all cores, so concurrent builds gain little unless each has this much.
const (
	coresPerBuild = 4
	bytesPerBuild = 8_000_000_000 // below 8 GiB, because the OS reports less than the installed memory
)

// BuildSlots limits the number of concurrent native builds. Waiters acquire slots in order of arrival.
type BuildSlots struct {
	home    workspace.Home
	changed syncutil.Signal

	mu       sync.Mutex
	requests []*slotRequest // the holders, then the waiters
}

type slotRequest struct{ description string }

// NewBuildSlots returns slots whose count follows the config.json of home.
func NewBuildSlots(home workspace.Home) *BuildSlots { return &BuildSlots{home: home} }

// Acquire waits for a free slot, and reports as progress which builds it waits for. description names the build to
// other waiters, as in "the android build of mobile@main". The caller must call release when the build has ended.
func (s *BuildSlots) Acquire(ctx context.Context, description string) (release func(), err error) {
	request := &slotRequest{description: description}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	s.mu.Unlock()
	release = func() { s.removeRequest(request) }

	for reportedText := ""; ; {
		changed := s.changed.Next()
		config, err := s.home.LoadMachineConfig()
		if err != nil {
			release()
			return nil, err
		}
		slotCount := config.Budgets.NativeBuilds
		if slotCount == 0 {
			slotCount = getMachineSlotCount()
		}
		blockers := s.listBlockers(request, slotCount)
		if blockers == nil {
			return release, nil
		}
		text := strings.Join(blockers, ", ")
		if text != reportedText {
			op.ReportProgress(ctx, "waiting for a native build slot (budgets.nativeBuilds is %d), behind %s", slotCount, text)
			reportedText = text
		}
		select {
		case <-changed:
		case <-ctx.Done():
			release()
			return nil, context.Cause(ctx)
		}
	}
}

// listBlockers returns nil if request is among the first slotCount requests, and else describes the earlier ones.
func (s *BuildSlots) listBlockers(request *slotRequest, slotCount int) (blockers []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	index := slices.Index(s.requests, request)
	if index < slotCount {
		return nil
	}
	for _, earlierRequest := range s.requests[:index] {
		blockers = append(blockers, earlierRequest.description)
	}
	return blockers
}

func (s *BuildSlots) removeRequest(request *slotRequest) {
	s.mu.Lock()
	s.requests = slices.DeleteFunc(s.requests, func(other *slotRequest) bool { return other == request })
	s.mu.Unlock()
	s.changed.Broadcast()
}

func getMachineSlotCount() int {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return 1
	}
	return computeSlotCount(runtime.NumCPU(), memory.Total)
}

func computeSlotCount(coreCount int, memoryBytes uint64) int {
	return max(1, min(coreCount/coresPerBuild, int(memoryBytes/bytesPerBuild)))
}
