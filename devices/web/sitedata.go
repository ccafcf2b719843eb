package web

import (
	"context"

	"rnws/devices"
	"rnws/internal/cdp"
)

var _ devices.SiteDataDriver = (*Driver)(nil)

// TryClearSiteData unloads the app, and deletes its storage, the cookies, the HTTP cache and the history.
func (d *Driver) TryClearSiteData(ctx context.Context, id string) (isCleared bool) {
	ctx, cancel := context.WithTimeout(ctx, responseTimeout)
	defer cancel()
	b := d.getBrowser(id)
	b.mu.Lock()
	defer b.mu.Unlock()
	session := b.session.Load()
	if session == nil || !session.isAppURL(session.appTab.getURL()) || session.appTab.getDialog() != nil {
		return false
	}
	page, err := session.appTab.connect(ctx)
	if err != nil {
		return false
	}
	if screen, err := page.measureScreen(ctx); err != nil || screen.Orientation != devices.Portrait { // only a new browser ends a rotation
		return false
	}
	// Session storage belongs to the tab, so clearDataForOrigin omits it. This listener runs after those of the app.
	if page.evaluateScript(ctx, `sessionStorage.clear(); addEventListener("pagehide", () => sessionStorage.clear())`) != nil || !b.unloadApp(ctx) {
		return false
	}
	for _, origin := range devices.GetAppOrigins(b.record.Port) {
		if page.Call(ctx, "Storage.clearDataForOrigin", cdp.Params{"origin": origin, "storageTypes": "all"}, nil) != nil {
			return false
		}
	}
	for _, method := range []string{"Network.clearBrowserCookies", "Network.clearBrowserCache", "Page.resetNavigationHistory"} {
		if page.Call(ctx, method, nil, nil) != nil {
			return false
		}
	}
	return true
}
