package build

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"rnws/devices"
	"rnws/devices/build/buildcache"
	"rnws/devices/build/fingerprint"
	"rnws/devices/internal/projectcli"
	"rnws/internal/apierror"
	"rnws/internal/op"
)

// supportedABIs are the architectures that React Native builds for.
var supportedABIs = []string{"arm64-v8a", "armeabi-v7a", "x86_64", "x86"}

type abiLister interface {
	ListABIs(ctx context.Context, id string) ([]string, error)
}

// plan is what a Request resolves to at one time.
type plan struct {
	target buildcache.Target
	abis   []string            // the Android device's, in order of preference
	inputs *fingerprint.Result // nil if they are unknown
}

// getKey requires inputs.
func (p plan) getKey() buildcache.Key {
	return buildcache.Key{Source: p.inputs.Fingerprint, Target: p.target}
}

// isCacheable reports whether the key covers the entire app. Any other Gradle variant embeds the JavaScript.
func (p plan) isCacheable() bool {
	variant := strings.TrimSuffix(strings.ToLower(p.target.Variant), "optimized")
	return p.inputs != nil && (p.target.Platform == devices.IOS || strings.HasSuffix(variant, "debug"))
}

// resolveTarget returns a plan without inputs.
func (r Request) resolveTarget(ctx context.Context) (plan, error) {
	if strings.HasPrefix(r.Variant, "-") {
		return plan{}, apierror.InvalidInput.New("%q is not a valid Gradle variant or Xcode scheme", r.Variant).WithNext("rnws run --help")
	}
	if r.Device.Platform == devices.IOS {
		return plan{target: buildcache.Target{Platform: devices.IOS, Variant: r.Variant, ABI: "simulator " + runtime.GOARCH, Toolchain: r.readXcodeVersion(ctx)}}, nil
	}
	variant := cmp.Or(r.Variant, "debug")
	if strings.ContainsFunc(variant, func(c rune) bool {
		return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_'
	}) {
		return plan{}, apierror.InvalidInput.New("%q is not a Gradle variant", variant).WithNext("use a variant such as debug or stagingDebug")
	}
	abis, err := r.Driver.(abiLister).ListABIs(ctx, r.Device.ID)
	result := plan{
		target: buildcache.Target{Platform: devices.Android, Variant: strings.ToLower(variant[:1]) + variant[1:]},
		abis:   slices.DeleteFunc(abis, func(abi string) bool { return !slices.Contains(supportedABIs, abi) }),
	}
	if len(result.abis) > 0 {
		result.target.ABI = result.abis[0]
	}
	return result, err
}

// readXcodeVersion returns "" if xcodebuild does not run, in which case no build succeeds either.
func (r Request) readXcodeVersion(ctx context.Context) string {
	cmd, err := projectcli.NewCommand(ctx, r.Project.Root, r.getEnviron(), []string{"xcodebuild", "-version"})
	if err != nil {
		return ""
	}
	output, _ := cmd.Output()
	return strings.Join(strings.Fields(string(output)), " ")
}

// errNoFingerprint is the cause of an error after which a build can still run without the cache.
var errNoFingerprint = errors.New("cannot compute the native fingerprint")

// resolvePlan computes the fingerprint from scratch. If it fails with errNoFingerprint, it still returns the target.
func (r Request) resolvePlan(ctx context.Context) (plan, error) {
	result, err := r.resolveTarget(ctx)
	if err != nil {
		return plan{}, err
	}
	err = op.RunStage(ctx, "fingerprint", func(ctx context.Context) (string, error) {
		op.ReportProgress(ctx, "computing the native fingerprint")
		inputs, err := r.getScanner().Compute(ctx, r.Project, r.getEnviron())
		if err != nil {
			return "", r.wrapFingerprintError(ctx, err)
		}
		result.inputs = &inputs
		return result.getKey().ShortHash(), nil
	})
	return result, err
}

func (r Request) wrapFingerprintError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return ErrNotCached.New("%w of %s: %w", errNoFingerprint, r.Project.FullName(), err).WithNext("fix the cause, then rnws run %s", r.Device.Platform)
}

// GetSourceHash returns a hash that is equal for checkouts with equal native inputs for the device's platform.
func (r Request) GetSourceHash(ctx context.Context) (string, error) {
	inputs, err := r.getScanner().Update(ctx, r.Project, r.getEnviron())
	if err != nil {
		return "", r.wrapFingerprintError(ctx, err)
	}
	return inputs.Hash, nil
}
