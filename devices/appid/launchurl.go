package appid

import (
	"net/url"
	"strconv"

	"rnws/devices"
)

// From firstReservedQuerySDK on, Expo's clients read the parameters of devMenuQuery and remove them from the URL that
// the app receives. Except for onboarding, they apply to one launch. The legacy parameters write preferences.
const (
	firstReservedQuerySDK = 58
	devMenuQuery          = "__expo_disable_fab=1&__expo_disable_auto_launch=1&__expo_disable_onboarding=1"
	legacyDevMenuQuery    = "disableOnboarding=1&disableFab=1&disableAutoLaunch=1"
)

// BuildLaunchURL returns the URL that starts launch.App on the Metro at launch.Port, with the developer menu and its
// floating button hidden. It returns "" unless the host is Expo Go or a development build.
func BuildLaunchURL(launch devices.LaunchRequest) string {
	if launch.App.Host != devices.ExpoGo && launch.App.Host != devices.DevClient {
		return ""
	}
	metroAddress := "127.0.0.1:" + strconv.Itoa(launch.Port)
	sdkVersion, _ := ReadSDKVersion(launch.Project) // 0 selects the URL that every SDK accepts
	if launch.App.Host == devices.ExpoGo {
		if sdkVersion < firstReservedQuerySDK {
			return "exp://" + metroAddress // an older Expo Go would pass the query on to the app's router
		}
		return "exp://" + metroAddress + "?" + devMenuQuery
	}
	query := devMenuQuery
	if sdkVersion < firstReservedQuerySDK {
		query = legacyDevMenuQuery
	}
	return launch.App.Scheme + "://expo-development-client/?url=" + url.QueryEscape("http://"+metroAddress) + "&" + query
}
