//go:build long && tools && linux

package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rnws/test/fakemetro"
	"rnws/test/fakexcode"
)

// replaceSupervisor restarts the supervisor with additional environment variables. restore restarts it without them.
func (f *limitFixture) replaceSupervisor(variables ...string) (restore func()) {
	restart := func(environ []string) {
		f.MustRun(f.demoDir, "shutdown", "--keep")
		f.Environ = environ
		f.WaitForAttached(f.demoDir, 1)
	}
	originalEnviron := f.Environ
	restart(slices.Concat(originalEnviron, variables))
	return func() { restart(originalEnviron) }
}

// relayADB starts a proxy to the test's adb server that inserts size bytes before the output of screencap, and returns
// its address.
func (f *limitFixture) relayADB(size int) (address string) {
	var port string
	for _, entry := range f.Environ {
		value, isSet := strings.CutPrefix(entry, "ANDROID_ADB_SERVER_PORT=")
		if isSet {
			port = value
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.RequireNoError(err)
	f.T.Cleanup(func() { listener.Close() })
	relay := func(client, server net.Conn) {
		defer server.Close()
		request := make([]byte, 64*kb)
		for {
			readCount, err := client.Read(request)
			if err != nil {
				return
			} else if bytes.Contains(request[:readCount], []byte("screencap")) && writeShellOutput(client, size) != nil {
				return
			}
			_, _ = server.Write(request[:readCount]) // after a failure, the copy in the other direction closes the client
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", "127.0.0.1:"+port)
			if err != nil {
				client.Close()
				continue
			}
			go relay(client, server)
			go func(client net.Conn) {
				defer client.Close()
				_, _ = io.Copy(client, server)
			}(client)
		}
	}()
	return fmt.Sprint("tcp:", listener.Addr().(*net.TCPAddr).Port)
}

// writeShellOutput writes size zero bytes as stdout packets of the adb shell protocol.
func writeShellOutput(writer io.Writer, size int) (err error) {
	const stdoutID, packetSize = 1, 64 * kb
	packet := append(binary.LittleEndian.AppendUint32([]byte{stdoutID}, packetSize), make([]byte, packetSize)...)
	for ; size > 0 && err == nil; size -= packetSize {
		_, err = writer.Write(packet)
	}
	return err
}

// runOnSimulator creates a project with a bound simulator, calls writeFiles, and returns the output of command.
func (f *limitFixture) runOnSimulator(writeFiles func(root string), command ...string) string {
	xcode := fakexcode.New(f.T, fakexcode.Options{})
	simulator := xcode.Add("iPhone 16")
	root := fakemetro.New(f.T, fakemetro.Options{}).Root
	defer f.replaceSupervisor("PATH=" + xcode.Path())()
	f.MustRun(root, "boot", simulator.UDID)
	f.MustRun(root, "bind", simulator.UDID, "--no-launch")
	defer f.getOutput(root, "release")
	writeFiles(root)
	return f.getOutput(root, command...)
}

// readInBrowser returns the native tree of a page with an attribute of size bytes, and checks that the next read
// succeeds.
func (f *limitFixture) readInBrowser(size int) string {
	// The browser would inherit the memory cap, so the cap is applied to this supervisor after the browser has
	// started.
	defer f.replaceSupervisor()()
	f.MustRun(f.demoDir, "shutdown", "--keep")
	bindCmd := f.NewCommand(f.demoDir, "bind", "web")
	bindCmd.Path = f.uncappedBinary
	f.RequireNoError(bindCmd.Run())
	defer f.getOutput(f.demoDir, "release", "--device=web")
	f.RequireNoError(exec.Command("prlimit", fmt.Sprint("--data=", memoryCap), "--pid", strconv.Itoa(f.GetSupervisorPID())).Run())
	readScreen := func(size int) string {
		f.MustRun(f.demoDir, "eval", "--device=web", fmt.Sprintf("document.body.dataset.filler = 'x'.repeat(%d); 0", size))
		return f.getOutput(f.demoDir, "screen", "--device=web", "--native")
	}
	output := readScreen(size)
	nextOutput := readScreen(0)
	if !strings.Contains(nextOutput, "Coffee counter") {
		f.T.Errorf("expected the next read to reconnect and return the home screen, got %s", nextOutput)
	}
	return output
}

func (f *limitFixture) getDeviceLimits() []limitCase {
	const (
		projectPrefix = `{rootObject = P; objects = {P = {targets = (T);}; L = {buildConfigurations = (D);};
			T = {productType = "com.apple.product-type.application"; buildConfigurationList = L;};
			D = {name = Debug; buildSettings = {PRODUCT_BUNDLE_IDENTIFIER = com.example.large;};};`
		fileReference = "\n\t\t%024X /* A.m */ = {isa = PBXFileReference; path = A.m; sourceTree = \"<group>\"; };"
	)
	createProjectFile := func(root string) string {
		return f.writePaddedFile(filepath.Join(root, "ios/a.xcodeproj/project.pbxproj"), "", " ", "", 0)
	}
	return []limitCase{
		{"an Xcode project", 4 * mb, 100 * mb, "looked for com.example.large", "4 MB", func(size int) string {
			return f.runOnSimulator(func(root string) {
				f.writeChunkedFile(createProjectFile(root), projectPrefix, "};}", size, func(i int) string { return fmt.Sprintf(fileReference, i) })
			}, "app", "stop")
		}},
		{"an Xcode project's brackets", 199_900, 2*mb - kb, "looked for com.example.large", "200000 brackets", func(size int) string {
			return f.runOnSimulator(func(root string) {
				f.writePaddedFile(createProjectFile(root), projectPrefix+"}; deep = "+buildNestedText("(", "", ")", size), " ", ";}", 0)
			}, "app", "stop")
		}},
		{"an Info.plist", 4*mb - kb, hugeSize, "installed", "4 MB", func(size int) string {
			const prefix = "<plist><dict><key>CFBundleIdentifier</key><string>com.example.large</string><key>a</key><string>"
			return f.runOnSimulator(func(root string) {
				f.writePaddedFile(filepath.Join(root, "A.app/Info.plist"), prefix, "x", "</string></dict></plist>", size)
			}, "app", "install", "A.app")
		}},
		{"the output of an adb command", 63 * mb, hugeSize, ".png", "more than 64 MiB", func(size int) string {
			defer f.replaceSupervisor("ADB_SERVER_SOCKET=" + f.relayADB(size))()
			return f.getOutput(f.demoDir, "screenshot")
		}},
		{"a message from the browser", 63 * mb, 200 * mb, "Coffee counter", "64 MB", f.readInBrowser},
	}
}
