// Command profiled is hooklab, writing a CPU profile of each run beside its own file.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime/pprof"

	"github.com/hooklab/hooklab/internal/cli"
)

func main() {
	file, err := os.Create(fmt.Sprintf("%s-%d.pprof", os.Args[0], os.Getpid()))
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	status := cli.Main()
	pprof.StopCPUProfile()
	os.Exit(status)
}
