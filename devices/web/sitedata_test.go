//go:build tools

package web

import "testing"

func TestTryClearSiteDataRetainsTheBrowser(t *testing.T) {
	const readData = `indexedDB.databases().then((databases) => [localStorage.length, sessionStorage.length, document.cookie, databases.length].join())`
	f := newFixture(t)
	if f.TryClearSiteData(t.Context(), f.id) {
		t.Error("TryClearSiteData() = true without a browser, expected false")
	}
	f.launchApp()
	f.assertEvaluatesTo(`localStorage.a = sessionStorage.a = 1, document.cookie = "a=1", addEventListener("pagehide", () => { sessionStorage.b = 1 }),
		new Promise((resolve) => { indexedDB.open("a").onsuccess = () => resolve("stored") })`, "stored")
	f.assertEvaluatesTo(readData, "1,1,a=1,1")
	socketURL := f.getSocketURL()

	if !f.TryClearSiteData(t.Context(), f.id) {
		t.Fatal("TryClearSiteData() = false, expected true")
	}
	f.launchApp()
	f.assertEvaluatesTo(readData, "0,0,,0")
	if f.getSocketURL() != socketURL {
		t.Error("expected the same browser process")
	}
}
