package web

import (
	"context"
	"errors"
	"strings"

	"rnws/devices"
	"rnws/internal/cdp"
)

// offlineScript keeps navigator.onLine false in new documents. Network.overrideNetworkState
// applies to the current document only.
const offlineScript = `Object.defineProperty(navigator, "onLine", { configurable: true, get: () => false })`

func newNetworkConditions(isOffline bool) cdp.Params {
	return cdp.Params{"offline": isOffline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
}

func newNetworkRule(urlPattern string, isOffline bool) cdp.Params {
	rule := newNetworkConditions(isOffline)
	rule["urlPattern"] = urlPattern
	return rule
}

// enableOfflineMode blocks all requests except those to metroPort, so that reloads and Fast Refresh keep working. A reverse
// port has the same effect on an Android device in airplane mode.
func (e *emulationSession) enableOfflineMode(ctx context.Context, metroPort int) error {
	var rules []cdp.Params
	for _, appOrigin := range devices.GetAppOrigins(metroPort) {
		// Any scheme, for Metro's WebSockets. In a URL pattern, the colons of an IPv6 address need escaping.
		address := strings.Replace(strings.TrimPrefix(appOrigin, "http"), "[::1]", `[\:\:1]`, 1)
		rules = append(rules, newNetworkRule("*"+address+"/*", false))
	}
	rules = append(rules, newNetworkRule("", true)) // the first matching rule applies, and this one matches every request
	if err := e.Call(ctx, "Network.enable", cdp.Params{"maxTotalBufferSize": 0, "maxResourceBufferSize": 0}, nil); err != nil {
		return err
	}
	if err := e.Call(ctx, "Network.emulateNetworkConditionsByRule", cdp.Params{"matchedNetworkConditions": rules}, nil); err != nil {
		return err
	}
	if err := e.Call(ctx, "Network.overrideNetworkState", newNetworkConditions(true), nil); err != nil || e.offlineScriptID != "" {
		return err
	}
	var script struct{ Identifier string }
	err := errors.Join(
		e.Call(ctx, "Page.enable", nil, nil),
		e.Call(ctx, "Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": offlineScript}, &script))
	e.offlineScriptID = script.Identifier
	return err
}

func (e *emulationSession) disableOfflineMode(ctx context.Context) error {
	if e.offlineScriptID == "" {
		return nil
	}
	err := errors.Join(
		e.Call(ctx, "Page.removeScriptToEvaluateOnNewDocument", cdp.Params{"identifier": e.offlineScriptID}, nil),
		e.Call(ctx, "Page.disable", nil, nil),
		e.Call(ctx, "Network.emulateNetworkConditionsByRule", cdp.Params{"matchedNetworkConditions": []cdp.Params{}}, nil),
		// After a navigation the document has no override, and gets no "online" event unless one is set first.
		e.Call(ctx, "Network.overrideNetworkState", newNetworkConditions(true), nil),
		e.Call(ctx, "Runtime.evaluate", cdp.Params{"expression": "delete navigator.onLine"}, nil),
		e.Call(ctx, "Network.overrideNetworkState", newNetworkConditions(false), nil))
	if err == nil {
		e.offlineScriptID = ""
	}
	return err
}
