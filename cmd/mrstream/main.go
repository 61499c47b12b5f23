// Mrstream runs MapReduce jobs whose mappers and reducers are scripts.
package main

import (
	"os"

	"github.com/mrstream/mrstream/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
