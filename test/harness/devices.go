package harness

import (
	"slices"
	"strings"

	"rnws/test/adbtest"
)

// DemoAppID is the application ID of the demo's development build.
const DemoAppID = "com.example.demoexpo"

// StartADB starts a private adb server, and points the Env at it. Call it before the first command.
func (env *Env) StartADB() *adbtest.Server {
	env.T.Helper()
	server := adbtest.Start(env.T)
	env.Environ = append(env.Environ, slices.DeleteFunc(server.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "HOME=") })...)
	// Stop the supervisor before the adb server, or it would start a replacement server.
	env.T.Cleanup(env.stopSupervisor)
	return server
}

// StartDemoOnAndroid runs the demo in Expo Go on a bound Android phone.
func (env *Env) StartDemoOnAndroid(phoneFlags ...string) (dir string, phone *adbtest.Phone) {
	env.T.Helper()
	phone = env.StartADB().StartPhone(append([]string{"--installed", "host.exp.exponent:expo-go"}, phoneFlags...)...)
	dir = env.CopyApp(DemoExpo)
	env.RunUp(dir, "--device", phone.Serial)
	phone.WaitForBoot(1)
	return dir, phone
}

// StartDemoOnWeb runs the demo in the project's browser.
func (env *Env) StartDemoOnWeb() (dir string) {
	env.T.Helper()
	dir = env.CopyApp(DemoExpo)
	env.RunUp(dir, "--web")
	return dir
}
