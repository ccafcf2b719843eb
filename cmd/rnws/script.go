package main

import (
	"os"

	"github.com/spf13/cobra"

	"rnws/observe/flow/script"
)

func newScriptCommand() *cobra.Command {
	return &cobra.Command{
		Use: script.Command, Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return script.Serve(os.Stdin, os.Stdout) },
	}
}
