//go:build unix

package lifecycle

import (
	"slices"
	"testing"

	"rnws/lifecycle/launch"
	"rnws/lifecycle/tail"
	"rnws/test/fakemetro"
)

func TestPreloadSubstitutesFormatDirectivesInEchoes(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	app.Write("cli/start/server/serverLogLikeMetro.js", []byte(`exports.logLikeMetro = (log, _level, _platform, ...data) => log(' LOG ', ...data);`))
	app.Write("start.cjs", []byte(`
		const { logLikeMetro } = require('./cli/start/server/serverLogLikeMetro');
		logLikeMetro(console.log, 'log', null, '%cformatted with a style', 'font-weight:bold');
		logLikeMetro(console.log, 'log', null, 'formatted in %s.', 'App', 'rest');
		logLikeMetro(console.log, 'log', null, 'formatted already: 5%% %s');
		require('./metro.cjs');`))
	app.Config.Start = "node start.cjs"
	app.mustUp(launch.Options{})
	app.mustDown()

	expected := []tail.Line{
		{Text: " LOG  formatted with a style", IsEcho: true},
		{Text: " LOG  formatted in App. rest", IsEcho: true},
		{Text: " LOG  formatted already: 5%% %s", IsEcho: true},
	}
	app.assertTrue(slices.Equal(app.recorder.findLines("formatted"), expected), "output lines = %v, expected echoes with substituted format directives", app.recorder.lines)
}
