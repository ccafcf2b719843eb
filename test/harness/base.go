package harness

import (
	"context"

	"rnws/workspace"
	"rnws/workspace/gitbase"
)

// WarmBaseCheckout creates the base checkout for the copy of app in dir, with linked node_modules and the persistent
// Metro cache. It saves the first `rnws diff` of a test from copying both.
func (env *Env) WarmBaseCheckout(app, dir string) {
	env.T.Helper()
	project, err := workspace.Load(dir)
	env.RequireNoError(err)
	checkout := gitbase.GetCheckout(env.Home, project)
	markComplete, err := checkout.Update(context.Background(), gitbase.Repository{Directory: dir, Environ: env.Environ}, project.Commit)
	env.RequireNoError(err)
	baseDir, err := workspace.ResolvePath(string(checkout))
	env.RequireNoError(err)
	env.installModules(app, baseDir)
	env.linkMetroCache(app, baseDir)
	env.RequireNoError(markComplete())
}
