package build

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"rnws/devices"
	"rnws/devices/build/buildcache"
	"rnws/devices/build/fingerprint"
	"rnws/devices/build/internal/scripts"
	"rnws/devices/internal/artifact"
	"rnws/internal/op"
	"rnws/locks"
)

// Origin is the source of an Artifact.
type Origin string

// Values of Origin.
const (
	FromBuild    Origin = "build"
	FromCache    Origin = "cache"
	FromProvider Origin = "provider"
)

// Artifact is an app that is ready to install. Its file exists until Release.
type Artifact struct {
	Output
	Origin        Origin
	BuiltBy       string                 // with FromCache, the full name of the project that built it
	Key           string                 // empty if the inputs are unknown
	ChangedInputs []string               // after a miss, how the most similar cached build differs
	Digest        string                 // empty if Path is
	Provenance    *buildcache.Provenance // nil if the inputs are unknown

	isStored bool
	Release  func()
}

func newStoredArtifact(entry buildcache.Entry, key buildcache.Key, origin Origin, unpin func()) Artifact {
	return Artifact{
		Output: Output{Path: entry.Path(), AppID: entry.AppID}, Origin: origin, BuiltBy: entry.BuiltBy, Key: key.ShortHash(),
		Digest: entry.Digest, Provenance: &entry.Provenance, isStored: true, Release: unpin,
	}
}

func (r Request) lookUpCache(ctx context.Context, plan plan) (result Artifact, ok bool) {
	entry, unpin := r.Manager.Cache.Find(plan.getKey())
	if unpin == nil {
		return Artifact{}, false
	}
	if plan.inputs.HasUnknownEdits() {
		op.Warn(ctx, "the cached build has no edits to the git-ignored %s/, which rnws did not generate from the current config; %s --rebuild regenerates it",
			r.Device.Platform, r.formatRunCommand())
	}
	return newStoredArtifact(entry, plan.getKey(), FromCache, unpin), true
}

// FindCached returns the cached build for the checkout as it is now, or ErrNotCached.
func (r Request) FindCached(ctx context.Context) (Artifact, error) {
	plan, err := r.resolvePlan(ctx)
	if err != nil {
		return Artifact{}, err
	}
	if result, ok := r.lookUpCache(ctx, plan); ok {
		return result, nil
	}
	changes := r.Manager.Cache.ListChanges(r.Project.Name, plan.getKey())
	return Artifact{}, ErrNotCached.New("no cached %s build matches %s: %s", r.Device.Platform, r.Project.FullName(), describeMiss(changes)).
		WithDetail("inputs", changes).WithNext("%s", r.formatRunCommand())
}

// MayBeCached reports whether FindCached is likely to succeed. Unlike FindCached, it starts no process unless an input
// has changed.
func (r Request) MayBeCached(ctx context.Context) bool {
	inputs, err := r.getScanner().Update(ctx, r.Project, r.getEnviron())
	if err != nil {
		return false
	}
	plan, err := r.resolveTarget(ctx)
	plan.inputs = &inputs
	return err == nil && r.Manager.Cache.Contains(plan.getKey())
}

func describeMiss(changes []string) string {
	if len(changes) == 0 {
		return "the cache has no build of this app"
	}
	return "the closest cached build differs in " + fingerprint.FormatNames(changes)
}

// Obtain returns the app from the cache or the project's provider, or else builds it. Requests with the same key run
// one at a time, so a waiter finds the build in the cache, or takes over if that build did not finish.
func (r Request) Obtain(ctx context.Context) (Artifact, error) {
	plan, err := r.resolvePlan(ctx)
	if errors.Is(err, errNoFingerprint) {
		op.Warn(ctx, "building without the cache, and without checking that a generated native project is current: %v", err)
	} else if err != nil {
		return Artifact{}, err
	}
	if !plan.isCacheable() {
		return r.produceArtifact(ctx, plan)
	}
	unlock, err := r.lockKey(ctx, &plan)
	if err != nil {
		return Artifact{}, err
	}
	isLockReturned := false
	defer func() {
		if !isLockReturned {
			unlock()
		}
	}()
	if !r.Rebuild {
		if result, ok := r.lookUpCache(ctx, plan); ok {
			return result, nil
		}
	}
	result, err := r.produceArtifact(ctx, plan)
	if err == nil && !result.isStored {
		// A waiter in the same worktree would find the project's lock taken.
		unlockProject := result.Release
		result.Release = func() {
			unlockProject()
			unlock()
		}
		isLockReturned = true
	}
	return result, err
}

// lockKey acquires the lock of the plan's key. It updates the plan, because the inputs may change during a wait.
func (r Request) lockKey(ctx context.Context, plan *plan) (unlock func(), err error) {
	for {
		hasWaited := false
		unlock, err := r.Manager.Cache.LockKey(ctx, plan.getKey(), r.Project.FullName(), func(owner string) {
			hasWaited = true
			op.ReportProgress(ctx, "waiting for the same build in %s", owner)
		})
		if err != nil || !hasWaited {
			return unlock, err
		}
		inputs, err := r.getScanner().Update(ctx, r.Project, r.getEnviron())
		isUnchanged := err == nil && inputs.Hash == plan.inputs.Hash
		plan.inputs = &inputs
		if isUnchanged {
			return unlock, nil
		}
		unlock()
		if err != nil {
			return nil, r.wrapFingerprintError(ctx, err)
		}
	}
}

// lockProject acquires the lock that guards the project's native directory and its build's output.
func (r Request) lockProject() (unlock func(), err error) {
	lock, err := locks.TryLock(getLockPath(r.Manager.stateDir, r.Device.Platform))
	if errors.Is(err, locks.ErrLocked) {
		return nil, ErrRunning.New("%s is being built for %s already", r.Project.FullName(), r.Device.Platform).WithNext("rnws logs --follow --source native")
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil // the lock is also released when the supervisor exits
}

// produceArtifact queries the provider, or builds. A result that is not stored retains the project's lock until
// Release.
func (r Request) produceArtifact(ctx context.Context, plan plan) (result Artifact, err error) {
	unlock, err := r.lockProject()
	if err != nil {
		return Artifact{}, err
	}
	defer func() {
		if err != nil || result.isStored {
			unlock()
		}
	}()
	result = Artifact{Origin: FromBuild, Release: unlock}
	var providerHash string
	if plan.isCacheable() && !r.Rebuild {
		result.ChangedInputs = r.Manager.Cache.ListChanges(r.Project.Name, plan.getKey())
		op.ReportMilestone(ctx, "no cached build matches: %s", describeMiss(result.ChangedInputs))
		if result.Output, providerHash = r.queryProvider(ctx, plan); result.Path != "" {
			result.Origin = FromProvider
		}
	}
	if result.Origin == FromBuild {
		if result.Output, result.Origin, err = r.compileApp(ctx, plan); err != nil {
			return Artifact{}, err
		}
	}
	if plan.inputs != nil { // compileApp may have updated them
		result.Key = plan.getKey().ShortHash()
		result.Provenance = &buildcache.Provenance{
			Project: r.Project.Name, Target: plan.target, Sources: []fingerprint.Fingerprint{plan.inputs.Fingerprint}, ProviderHash: providerHash,
		}
	}
	// A provider's build is not stored, because the provider's key covers fewer inputs.
	if result.Origin == FromBuild && plan.isCacheable() {
		stored, err := r.storeBuild(ctx, plan, result)
		if err == nil {
			return stored, nil
		}
		op.Warn(ctx, "the build is not cached: %v", err)
	}
	if result.Path != "" {
		result.Digest, _, err = artifact.Hash(result.Path)
	}
	return result, err
}

// compileApp runs the native build. It is the only function that starts Gradle, Xcode or prebuild.
func (r Request) compileApp(ctx context.Context, plan plan) (output Output, origin Origin, err error) {
	release, err := r.Manager.AcquireSlot(ctx, fmt.Sprintf("the %s build of %s", r.Device.Platform, r.Project.FullName()))
	if err != nil {
		return Output{}, "", err
	}
	defer release()
	if err := r.ensureNativeProject(ctx, plan.inputs); err != nil {
		return Output{}, "", err
	}
	if r.Device.Platform == devices.IOS && plan.inputs != nil && plan.inputs.HasProvider {
		preloadPath, err := scripts.WriteProviderPreload(filepath.Join(r.getWorkDir(), "preload"))
		if err != nil {
			return Output{}, "", err
		}
		r.nodeOptions = []string{"--require", preloadPath}
	}
	origin = FromBuild
	onOutput := r.OnOutput
	r.OnOutput = func(stream string, lines []string) {
		// A version of expo run:ios that the preload does not support still uses the provider's build.
		if stream == "stdout" && strings.Contains(strings.Join(lines, "\n"), "Using custom binary path:") {
			origin = FromProvider
		}
		onOutput(stream, lines)
	}
	err = op.RunStage(ctx, "build", func(ctx context.Context) (detail string, err error) {
		if r.Device.Platform == devices.IOS {
			output, err = r.buildIOS(ctx)
		} else {
			output, err = r.buildAndroid(ctx, plan.target.Variant, plan.abis)
		}
		return strings.Join(strings.Fields("built "+plan.target.Variant+" "+plan.target.ABI), " "), err
	})
	return output, origin, err
}

// storeBuild adds built to the cache, unless an input changed during the build, which it records in built's
// Provenance.
func (r Request) storeBuild(ctx context.Context, plan plan, built Artifact) (Artifact, error) {
	if built.Path == "" {
		return Artifact{}, errors.New("this version of Expo CLI installs the app itself")
	}
	if locks.FileExists(filepath.Join(built.Path, "main.jsbundle")) {
		return Artifact{}, errors.New("it embeds the JavaScript bundle")
	}
	if hasEmbeddedBundle(built.Path) {
		return Artifact{}, fmt.Errorf("it embeds the JavaScript bundle; check that debuggableVariants in android/app/build.gradle lists %s", plan.target.Variant)
	}
	inputs, err := r.getScanner().Compute(ctx, r.Project, r.getEnviron())
	if err != nil {
		return Artifact{}, r.wrapFingerprintError(ctx, err)
	}
	if changes := inputs.ListChangesSince(*plan.inputs); len(changes) > 0 {
		built.Provenance.Sources[0] = plan.inputs.Invalidate(changes)
		return Artifact{}, fmt.Errorf("%s changed during the build", fingerprint.FormatNames(changes))
	}
	if inputs.Hash != plan.inputs.Hash {
		built.Provenance.Sources = append(built.Provenance.Sources, inputs.Fingerprint)
	}
	entry, unpin, err := r.Manager.Cache.Store(buildcache.Entry{Provenance: *built.Provenance, AppID: built.AppID, BuiltBy: r.Project.FullName()}, built.Path)
	stored := newStoredArtifact(entry, plan.getKey(), FromBuild, unpin)
	stored.ChangedInputs = built.ChangedInputs
	return stored, err
}
