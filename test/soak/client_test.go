//go:build tools && linux

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/apierror"
	"rnws/test/harness"
)

// client is an MCP client with its own session. A fault may restart its MCP server.
type client struct {
	*fixture
	session     string
	random      *rand.Rand
	agent       atomic.Pointer[harness.Agent]
	markerCount int
}

// runSession starts a random project, binds a random phone, runs random commands, and usually releases the phone.
func (c *client) runSession(roundCtx context.Context) {
	p := pickRandom(c.random, c.projects)
	serial := pickRandom(c.random, c.phones).Serial
	backgroundCtx := context.Background()
	c.callTool(backgroundCtx, p, "metro_start", harness.Args{})
	bindArgs := harness.Args{"action": "bind", "device": serial}
	var isBound bool
	if c.random.IntN(3) == 0 {
		bindArgs["wait"] = true
		bindArgs["timeout"] = "15s"
		_, isBound = c.callTool(roundCtx, p, "device", bindArgs)
	} else {
		_, isBound = c.callTool(backgroundCtx, p, "device", bindArgs)
	}
	remainingSteps := 2
	if isBound {
		remainingSteps += c.random.IntN(20)
	}
	for ; remainingSteps > 0 && roundCtx.Err() == nil; remainingSteps-- {
		choice := c.random.IntN(21)
		switch {
		case choice == 20:
			c.requestBundle(pickRandom(c.random, c.projects))
		case choice < 9:
			c.evaluate(p, serial, c.session)
		case choice < 11:
			c.evaluate(p, serial, unboundSession)
		case choice < 16:
			c.readLogs(p)
		case choice < 18:
			c.readLogsByCLI(p)
		case choice < 19:
			c.callTool(backgroundCtx, p, "workspace_status", harness.Args{})
		default:
			c.callTool(backgroundCtx, p, "app", harness.Args{"action": "reload", "device": serial})
		}
		time.Sleep(time.Duration(c.random.IntN(100)) * time.Millisecond) // simulates an agent's delay between calls
	}
	choice := c.random.IntN(20)
	switch {
	case choice == 0 || roundCtx.Err() != nil: // abandon the binding
	case choice == 1:
		c.callTool(backgroundCtx, p, "metro_restart", harness.Args{})
	case choice == 2:
		c.callTool(backgroundCtx, p, "metro_stop", harness.Args{})
	case choice < 5:
		c.callTool(backgroundCtx, p, "metro_stop", harness.Args{"action": "suspend"})
		c.callTool(backgroundCtx, p, "device", harness.Args{"action": "release"})
	default:
		c.callTool(backgroundCtx, p, "device", harness.Args{"action": "release"})
	}
}

// unboundSession is the name of a session that never binds a phone.
const unboundSession = "outsider"

// markerPattern matches the line that evaluate logs. Its groups are the session, the intended project, the intended
// phone and the actual project.
var markerPattern = regexp.MustCompile(`mark (\w+)-\d+ for (app\d) on ([\d.:]+) in (app\d)`)

// evaluate writes a marker to the phone's logcat, so that checkInvariants detects a call on the wrong app even if the
// response is lost.
func (c *client) evaluate(p *project, serial, session string) {
	c.markerCount++
	marker := fmt.Sprintf("mark %s_%s-%d for %s on %s in ", session, c.session, c.markerCount, p.Name, serial)
	text, ok := c.callTool(context.Background(), p, "evaluate", harness.Args{
		"device": serial, "session": session, "expression": fmt.Sprintf("console.log(%q + PROJECT), 'this is ' + PROJECT", marker),
	})
	if ok && (session == unboundSession || !strings.Contains(text, `"this is `+p.Name+`"`) || !strings.Contains(text, serial)) {
		c.T.Errorf("an evaluation ran in the wrong app: session %s addressed %s on %s, and got %s", session, p.Name, serial, text)
	}
}

var errorCodePattern = regexp.MustCompile(`(?m)^(?:<app-data>\n)?([A-Z][A-Z_]+): `)

// callTool accepts any error code except INTERNAL and INVALID_INPUT, but requires a response within the timeout.
func (c *client) callTool(ctx context.Context, p *project, tool string, args harness.Args) (text string, ok bool) {
	actionName, _ := args["action"].(string)
	if actionName == "" {
		actionName = tool
	}
	args["project"] = p.Root
	if args["session"] == nil && tool != "logs" && tool != "workspace_status" {
		args["session"] = c.session
	}
	callCtx, cancel := context.WithTimeout(ctx, *timeout)
	defer cancel()
	agent := c.agent.Load()
	startTime := time.Now()
	result, err := agent.Session.CallTool(callCtx, &sdk.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		if ctx.Err() == nil && agent == c.agent.Load() {
			c.T.Errorf("tool %s %v, called at %s, returned no response: %v", tool, args, startTime.Format(time.TimeOnly), err)
		}
		c.outcomes.increment(actionName + " interrupted")
		return "", false
	}
	text = result.Content[0].(*sdk.TextContent).Text
	outcome := "ok"
	if result.IsError {
		outcome = string(apierror.Internal)
		match := errorCodePattern.FindStringSubmatch(text)
		if match != nil {
			outcome = match[1]
		}
	}
	if outcome == string(apierror.Internal) || outcome == string(apierror.InvalidInput) {
		c.T.Errorf("tool %s %v returned an unexpected error: %s", tool, args, text)
	}
	c.outcomes.increment(actionName + " " + outcome)
	return text, !result.IsError
}
