// Command hooklab is a self-hosted webhook gateway.
package main

import (
	"os"

	"github.com/hooklab/hooklab/internal/cli"
)

func main() { os.Exit(cli.Main()) }
