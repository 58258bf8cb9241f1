// The Go workload; see ticker.cc.
package main

import (
	"os"
	"time"
)

func main() {
	os.Stdout.WriteString(".")
	for {
		time.Sleep(time.Second)
	}
}
