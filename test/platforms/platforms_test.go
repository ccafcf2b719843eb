package platforms

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/passes/copylock"
	"golang.org/x/tools/go/analysis/passes/errorsas"
	"golang.org/x/tools/go/analysis/passes/unreachable"
	"golang.org/x/tools/go/analysis/passes/unsafeptr"
	"golang.org/x/tools/go/analysis/passes/unusedresult"
	"golang.org/x/tools/go/packages"
)

// The check reads source, because go vet would compile every dependency for each system, which takes minutes. It omits
// the analyzers that must also analyze the dependencies.
func TestCodeTypeChecksForMacOSAndWindows(t *testing.T) {
	moduleRoot, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	analyzers := []*analysis.Analyzer{copylock.Analyzer, errorsas.Analyzer, unreachable.Analyzer, unsafeptr.Analyzer, unusedresult.Analyzer}
	for system, architecture := range map[string]string{"darwin": "arm64", "windows": "amd64"} {
		t.Run(system, func(t *testing.T) {
			config := &packages.Config{
				Mode: packages.LoadAllSyntax, Tests: true, Dir: moduleRoot, ParseFile: newFileParser(moduleRoot),
				Env: append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0"),
			}
			modulePackages, err := packages.Load(config, "./...")
			if err != nil || len(modulePackages) == 0 {
				t.Fatalf("packages.Load() = %d packages, %v; expected the module's packages", len(modulePackages), err)
			}
			for loadedPackage := range packages.Postorder(modulePackages) {
				// A dependency without function bodies has errors, such as unused imports, but correct declarations.
				loadedPackage.IllTyped = false
				if strings.HasPrefix(loadedPackage.Dir, moduleRoot) && !strings.HasSuffix(loadedPackage.PkgPath, ".test") && len(loadedPackage.Errors) > 0 {
					t.Fatal(loadedPackage.Errors)
				}
			}
			graph, err := checker.Analyze(analyzers, modulePackages, nil)
			if err != nil {
				t.Fatal(err)
			}
			for _, action := range graph.Roots {
				for _, diagnostic := range action.Diagnostics {
					t.Errorf("%s: %s", action.Package.Fset.Position(diagnostic.Pos), diagnostic.Message)
				}
			}
		})
	}
}

// newFileParser returns a parser that drops the function bodies of files outside moduleRoot, which saves most of the
// check's time and memory.
func newFileParser(moduleRoot string) func(*token.FileSet, string, []byte) (*ast.File, error) {
	return func(fileSet *token.FileSet, path string, source []byte) (*ast.File, error) {
		file, err := parser.ParseFile(fileSet, path, source, parser.SkipObjectResolution)
		if err != nil || strings.HasPrefix(path, moduleRoot) {
			return file, err
		}
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				function.Body = nil
			}
		}
		return file, nil
	}
}
