package appid

import (
	"cmp"
	"context"
	"slices"

	"rnws/devices"
	"rnws/devices/internal/projectcli"
	"rnws/workspace"
)

// FindWebApp returns the project's web build, with the scheme of its deep links, or ErrUnsupported.
func FindWebApp(ctx context.Context, project workspace.Project, environ []string) (devices.App, error) {
	newUnsupportedResult := func(reason, nextStep string) (devices.App, error) {
		return devices.App{}, devices.ErrUnsupported.New("%s has no web build: %s", project.Name, reason).WithNext("%s", nextStep)
	}
	if project.Kind != workspace.Expo {
		return newUnsupportedResult("only Expo's Metro serves one", "npx install-expo-modules, then npx expo install react-dom react-native-web")
	}
	isInstalled := func(name string) bool { return projectcli.ResolvePackageFile(project, name+"/package.json") != "" }
	for _, name := range []string{"react-native-web", "react-dom"} {
		if !isInstalled(name) {
			return newUnsupportedResult(name+" is not installed", "npx expo install react-dom react-native-web")
		}
	}
	config, err := readExpoConfig(ctx, project, environ)
	switch {
	case err != nil:
		return devices.App{}, err
	case config.Platforms != nil && !slices.Contains(config.Platforms, "web"):
		return newUnsupportedResult("its platforms do not include web", `add "web" to "platforms" in `+config.path)
	case config.Web.Bundler == "webpack":
		return newUnsupportedResult("it uses webpack, not Metro", `set "web": {"bundler": "metro"} in `+config.path)
	case config.Web.Bundler == "" && isInstalled("@expo/webpack-config"):
		return newUnsupportedResult("Expo defaults to webpack, not Metro, because @expo/webpack-config is installed",
			`set "web": {"bundler": "metro"} in `+cmp.Or(config.path, "app.json"))
	}
	if schemes, ok := config.Scheme.([]any); ok && len(schemes) > 0 {
		config.Scheme = schemes[0]
	}
	scheme, _ := config.Scheme.(string)
	return devices.App{ID: "web", Host: devices.Browser, Scheme: scheme}, nil
}
