package inject

import (
	"strings"
	"testing"
)

func TestWrappersKeepFunctionIdentity(t *testing.T) {
	// An engine defines a binding by assignment, not by a declaration.
	bindingFixture := strings.Replace(hostFixture, "function __rnwsSend(", "globalThis.__rnwsSend = function (", 1)
	got := runOnHermes(t, bindingFixture+networkFixture+`
		function describe(target) { return [target.name, target.length, /native code/.test(Function.prototype.toString.call(target))].join(); }
		function describeAll() { return [XMLHttpRequest.prototype.open, requestAnimationFrame, expo.modules.ExpoFetchModule.NativeRequest].map(describe).join(' '); }
		var requestAnimationFrame = Math.max, originalOpen = XMLHttpRequest.prototype.open, before = describeAll();
		`+InstallExpression("load", 0)+`;
		var Wrapped = expo.modules.ExpoFetchModule.NativeRequest;
		print(before);
		print(describeAll());
		print(originalOpen !== XMLHttpRequest.prototype.open, requestAnimationFrame !== Math.max, requestAnimationFrame(1, 2), new Wrapped({}) instanceof Wrapped);
		print(Object.keys(globalThis).filter(function (key) { return /rnws/.test(key); }).length);`)
	const identities = "open,2,false max,2,true NativeRequest,0,false\n"
	assertOutput(t, got, identities+identities+"true true 2 true\n0")
}

func TestLoggingRunsNoGetterOrGetTrap(t *testing.T) {
	got := runWithScript(t, `var callCount = 0;
		function countCall() { return ++callCount; }
		function spyOn(target) { return new Proxy(target, {get: function (object, key) { countCall(); return object[key]; }}); }
		var date = new Date(0), map = new Map([[1, 2]]);
		date.toJSON = map[Symbol.iterator] = countCall;
		console.log(Object.defineProperty([], 0, {enumerable: true, get: countCall}), spyOn({a: spyOn([1, 2])}), spyOn(function named() {}), date, map,
			Object.defineProperty({}, Symbol.toStringTag, {get: countCall}));
		print(callCount, getMessages());`)
	expected := `0 info|["[Getter]"] {"a":[1,2]} "[Function named]" "1970-01-01T00:00:00.000Z" {"[Map]":[[1,2]]} {}`
	assertOutput(t, got, expected)
}

func TestTimerBurstCapturesBoundedStacks(t *testing.T) {
	got := runWithScript(t, `var NativeError = Error, stackCount = 0, startTime = Date.now();
		Error = function () { stackCount++; return new NativeError(); };
		for (var i = 0; i < 20000; i++) clearTimeout(setTimeout(function () {}, 1));
		print(stackCount >= 500 && stackCount <= 500 * (2 + (Date.now() - startTime) / 1000));
		Error = NativeError;
		setTimeout(function slow() { for (var end = Date.now() + 60; Date.now() < end;); }, 0);
		setTimeout(function () { getMessages(); print(/program\.js:\d+:\d+/.test(sentEntries[0][4].origin.stack), sentEntries[0][4].name); }, 0);`)
	assertOutput(t, got, "true\ntrue slow")
}
