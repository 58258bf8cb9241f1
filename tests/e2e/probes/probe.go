// Prints the CPU count that this Go runtime uses.
package main

import (
	"fmt"
	"runtime"
	"strings"
	"time"
)

func main() {
	for {
		fmt.Printf("runtime=go version=%s cpus=%d\n", strings.TrimPrefix(runtime.Version(), "go"), runtime.GOMAXPROCS(0))
		time.Sleep(5 * time.Second)
	}
}
