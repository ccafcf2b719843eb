package main

import (
	"context"
	"net"
	"os"
	"strconv"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/apierror"
	"rnws/mcp"
	"rnws/supervisor"
	"rnws/supervisor/api"
	"rnws/workspace"
)

const defaultHTTPPort = 7332

func (c *cli) serveHTTP(ctx context.Context, home workspace.Home, port uint16, newServer func(mcp.Dispatcher) *sdk.Server) error {
	const tokenFile = "mcp.token"
	if _, err := api.PrepareSocketPath(home); err != nil { // restricts home to the current user
		return apierror.From(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(int(port)))
	if err != nil {
		return mcp.ErrCannotListen.New("%w", err).WithNext("rnws mcp --http --port 0")
	}
	defer listener.Close()
	token, err := home.LoadOrCreateToken(tokenFile)
	if err != nil {
		return apierror.From(err)
	}
	if err := os.MkdirAll(home.Path("leases"), 0o700); err != nil {
		return apierror.From(err)
	}
	c.printer.printOutput(mcp.Endpoint{URL: "http://" + listener.Addr().String() + mcp.Path, TokenFile: home.Path(tokenFile)})
	if err := mcp.ServeHTTP(ctx, listener, token, home.Path("leases"), supervisor.NewDispatcher(home), newServer); err != nil {
		return apierror.From(err)
	}
	return nil
}
