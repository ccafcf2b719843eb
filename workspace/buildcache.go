package workspace

import "fmt"

const defaultBuildCacheMegabytes = 4_000

// BuildCacheSettings configure the cache of native builds.
type BuildCacheSettings struct {
	MaxMegabytes int `json:"maxMegabytes"` // the size limit; with 0, no build is stored
}

func (s BuildCacheSettings) validate() error {
	if s.MaxMegabytes < 0 || s.MaxMegabytes > maxStateMegabytes {
		return fmt.Errorf(`"buildCache.maxMegabytes" must be from 0 to %d, got %d`, maxStateMegabytes, s.MaxMegabytes)
	}
	return nil
}
