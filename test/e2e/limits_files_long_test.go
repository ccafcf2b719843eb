//go:build long && tools && linux

package e2e

import (
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/test/fakemetro"
	"rnws/test/monorepo"
)

// hugeSize is a file size that cannot be read into memory under memoryCap.
const hugeSize = 2 * memoryCap

// writePaddedFile writes prefix, about size bytes of filler, and suffix to file. If size is hugeSize, the file is
// sparse.
func (f *limitFixture) writePaddedFile(file, prefix, filler, suffix string, size int) string {
	monorepo.Add(f.T, filepath.Dir(file), monorepo.Files{filepath.Base(file): prefix + strings.Repeat(filler, size%hugeSize/len(filler)) + suffix})
	if size == hugeSize {
		f.RequireNoError(os.Truncate(file, hugeSize))
	}
	return file
}

func (f *limitFixture) newTempPath(name string) string { return filepath.Join(f.T.TempDir(), name) }

// writeImage writes a PNG with 16 bits per channel, which needs the most memory to decode, and returns its path.
func (f *limitFixture) writeImage(width, height int, channelValue uint8) string {
	img := image.NewNRGBA64(image.Rect(0, 0, width, height))
	for i := range img.Pix {
		img.Pix[i] = channelValue
	}
	file, err := os.Create(f.newTempPath("a.png"))
	f.RequireNoError(err)
	defer file.Close()
	f.RequireNoError((&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(file, img))
	return file.Name()
}

func (f *limitFixture) getFileLimits() []limitCase {
	newListCase := func(name, prefix, filler, suffix string) func(int) string {
		return func(size int) string {
			root := fakemetro.New(f.T, fakemetro.Options{Expo: true}).Root
			f.writePaddedFile(filepath.Join(root, name), prefix, filler, suffix, size)
			return f.getOutput(root, "ls")
		}
	}
	restartWithFile := func(name, prefix, filler, suffix string, size int) string {
		defer f.RunGit(f.demoDir, "checkout", ".")
		defer f.RunGit(f.demoDir, "clean", "--force", "-d")
		f.writePaddedFile(filepath.Join(f.demoDir, name), prefix, filler, suffix, size)
		return f.getOutput(f.demoDir, "app", "restart")
	}
	const gradlePath, gradlePrefix = "android/app/build.gradle", "android {\ndefaultConfig { applicationId 'com.example.a' }\n"
	const appJSONPrefix = `{"expo":{"name":"a","slug":"a","extra":`
	const node = `<node class="android.widget.TextView" text="Hello" bounds="[0,0][100,100]" enabled="true">`
	return []limitCase{
		{"package.json", 4*mb - kb, hugeSize, "expo", "4 MB", newListCase("package.json", `{"name":"app","scripts":{"start":"expo start"},"dependencies":{"expo":"57"},"x":[`, "{},", "0]}")},
		{"app.json", 4*mb - kb, hugeSize, "proved", "4 MB", func(size int) string { return restartWithFile("app.json", appJSONPrefix+`"`, "x", `"}}`, size) }},
		{"app.json's brackets", 29_000, 4*mb - kb, "proved", "10000 brackets", func(size int) string { return restartWithFile("app.json", appJSONPrefix+"[", "{},", "0]}}", size) }},
		{"the config", 4*mb - kb, hugeSize, "expo", "4 MB", newListCase(".rnws/config.json", `{"env":{"A":"`, "x", `"}}`)},
		{"the config's commas", 98_000, 4*mb - kb, "config.json", "50000 commas", newListCase(".rnws/config.json", `{"networkBodies":[`, "0,", "]}")},
		{"the config's brackets", 990, 3 * mb, "config.json", "1000 brackets", newListCase(".rnws/config.json", `{"env":`, "[", "}")},
		{"a Gradle file", 4*mb - kb, hugeSize, "proved", "4 MB", func(size int) string { return restartWithFile(gradlePath, gradlePrefix, "a{b 1}", "}", size) }},
		{"Gradle variants", 9, 60, "proved", "1000 variants", func(size int) string {
			flavors := repeatNumbered("a%[1]d { dimension 'd%[1]d' }\nb%[1]d { dimension 'd%[1]d' }\n", size)
			return restartWithFile(gradlePath, gradlePrefix+"flavorDimensions "+strings.TrimSuffix(repeatNumbered("'d%d',", size), ",")+"\nproductFlavors {\n"+flavors, " ", "}}", 0)
		}},
		{"Gradle flavors", 1000, 50_000, "proved", "1000 variants", func(size int) string {
			return restartWithFile(gradlePath, gradlePrefix+"flavorDimensions 'd'\nproductFlavors {\n"+repeatNumbered("a%d { dimension 'd' }\n", size), " ", "}}", 0)
		}},
		{"directories", 49_000, 150_000, "app", "stopped searching", func(size int) string {
			rootDir := f.T.TempDir()
			monorepo.RunGit(f.T, rootDir, "init")
			fakemetro.New(f.T, fakemetro.Options{Dir: filepath.Join(rootDir, "app")})
			for i := range size {
				f.RequireNoError(os.MkdirAll(filepath.Join(rootDir, fmt.Sprintf("data/%d/%d", i/500, i)), 0o700))
			}
			return f.getOutput(rootDir, "ls")
		}},
		{"a native tree", 32*mb - kb, hugeSize, "Hello", "32 MiB", func(size int) string {
			return f.getOutput(f.demoDir, "screen", "--from", f.writePaddedFile(f.newTempPath("a.xml"), "<hierarchy>"+node, node+strings.Repeat(" ", 240)+"</node>", "</node></hierarchy>", size))
		}},
		{"a native tree's objects", 590_000, 32*mb - kb, "Hello", "200000 tags or objects", func(size int) string {
			const button = `{"type":"Button","AXLabel":"Hello","frame":{"width":90,"height":90}}`
			return f.getOutput(f.demoDir, "screen", "--from", f.writePaddedFile(f.newTempPath("a.json"), "[", "{},", button+"]", size))
		}},
		{"a native tree's nesting depth", 990, 90_000, "Hello", "more than 1000 levels deep", func(size int) string {
			return f.getOutput(f.demoDir, "screen", "--from", f.writePaddedFile(f.newTempPath("a.xml"), "<hierarchy>"+buildNestedText(node, "", "</node>", size), " ", "</hierarchy>", 0))
		}},
		{"an image's bytes", 64*mb - kb, hugeSize, "same", "64 MiB", func(size int) string {
			file := f.writeImage(100, 100, 0)
			f.RequireNoError(os.Truncate(file, int64(size)))
			return f.getOutput(f.demoDir, "compare", file, file)
		}},
		{"an image's pixels", 5000, 10_000, "different", "25 million", func(size int) string {
			return f.getOutput(f.demoDir, "compare", f.writeImage(size, 5000, 50), f.writeImage(5000, 5000, 200))
		}},
		{"ignored areas", 100, 10_000, "same", "100 areas", func(size int) string {
			file := f.writeImage(1000, 2000, 0)
			return f.getOutput(f.demoDir, append([]string{"compare", file, file}, slices.Repeat([]string{"--ignore=0,0,900,1900"}, size)...)...)
		}},
	}
}

func (f *limitFixture) getFlowLimits() []limitCase {
	const prefix, step = "appId: a\n---\n", "- evalScript: ${1}\n"
	runFlowCommand := func(subcommand string, files monorepo.Files) string {
		dir := f.T.TempDir()
		monorepo.Add(f.T, dir, files)
		return f.getOutput(f.demoDir, "flow", subcommand, filepath.Join(dir, "0.yaml"))
	}
	checkSubflows := func(size int, text string) string {
		files := monorepo.Files{"0.yaml": prefix + repeatNumbered("- runFlow: %d.yaml\n", size)}
		for i := range size {
			files[fmt.Sprintf("%d.yaml", i+1)] = prefix + text
		}
		return runFlowCommand("check", files)
	}
	return []limitCase{
		{"a flow's file", mb - kb, hugeSize, "0 problems", "1 MiB", func(size int) string {
			return f.getOutput(f.demoDir, "flow", "check", f.writePaddedFile(f.newTempPath("a.yaml"), prefix, step, "", size))
		}},
		{"a flow's files", 499, 10_000, "0 problems", "500 files", func(size int) string { return checkSubflows(size, step) }},
		{"a flow's bytes", 15, 499, "0 problems", "16 MiB", func(size int) string { return checkSubflows(size, step+"#"+buildFiller(mb-kb)) }},
		{"a flow's values", 2, 20, "0 problems", "200000", func(size int) string { return checkSubflows(size, strings.Repeat("- back\n", 99_000)) }},
		{"a flow's nesting depth", 19, 3000, "0 problems", "deeper than 60", func(size int) string {
			return runFlowCommand("check", monorepo.Files{"0.yaml": prefix + buildNestedText("[{repeat: {times: 1, commands: ", "[back]", "}}]", size)})
		}},
		{"a flow's steps", 9990, 1_000_000, "passed", "10000 steps", func(size int) string {
			return runFlowCommand("run", monorepo.Files{"0.yaml": prefix + fmt.Sprintf("- repeat:\n    times: %d\n    commands:\n    %s", size, step)})
		}},
		{"a flow's loop iterations", 990, 1_000_000, "passed", "1000 iterations", func(size int) string {
			const loop = "- evalScript: ${output.n = 0}\n- repeat:\n    while:\n      true: ${output.n < %d}\n    commands:\n    - evalScript: ${output.n++}\n"
			return runFlowCommand("run", monorepo.Files{"0.yaml": prefix + fmt.Sprintf(loop, size)})
		}},
	}
}
